#pragma once

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace freshet::python {

// Says which of Python's threads may use an engine. One at a time is its owner, and so has its workers. Any number ask
// single questions beside the owner, except while it changes the state. Every wait heeds Ctrl-C.
class Turns {
 public:
  class Asking {
   public:
    explicit Asking(Turns& turns);
    Asking(const Asking&) = delete;
    ~Asking();

   private:
    Turns& turns_;
  };

  class Owning {
   public:
    explicit Owning(Turns& turns);
    Owning(const Owning&) = delete;
    ~Owning();

    // Until the turn ends.
    void shut_out_questions();

   private:
    Turns& turns_;
  };

  // The engine's threads do not exist in a child of `fork`, and its files are the parent's.
  bool is_forked() const { return getpid() != process_; }
  bool is_owned();

 private:
  std::unique_lock<std::mutex> lock_in_own_process();
  template <class Condition>
  void wait(std::unique_lock<std::mutex>& lock, const Condition& is_met);

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread::id owner_;
  bool is_shut_ = false;
  std::size_t askers_ = 0;
};

}  // namespace freshet::python
