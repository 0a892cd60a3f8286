#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace freshet {

// A thread-safe pool of scratch objects. Each call borrows an object, which goes back to the pool for the next call.
template <class Scratch>
class Pool {
 public:
  using Lease = std::unique_ptr<Scratch, std::function<void(Scratch*)>>;

  explicit Pool(std::function<std::unique_ptr<Scratch>()> make) : make_(std::move(make)) {}

  // The lease must end before the pool does.
  Lease borrow() const {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(make_());
    Scratch* const scratch = idle_.back().release();
    idle_.pop_back();
    return {scratch, [this](Scratch* used) {
              const std::lock_guard again(mutex_);
              idle_.emplace_back(used);
            }};
  }

 private:
  const std::function<std::unique_ptr<Scratch>()> make_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Scratch>> idle_;
};

}  // namespace freshet
