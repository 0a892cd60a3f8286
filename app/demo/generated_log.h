#pragma once

#include <deque>

#include "app/generator/generator.h"

namespace freshet {

// The demo's own log: a generated past that ends now, and more of the same users' events to follow it live. For one
// thread at a time.
class GeneratedLog final : public Source {
 public:
  static constexpr std::size_t kPastEvents = 100'000, kLiveEvents = 360'000;

  explicit GeneratedLog(Time now);

  void read(Batch& batch, std::size_t max_records) override;
  std::vector<Event> catalogue() const { return generator_.catalogue(); }
  // Nothing once they have run out.
  std::optional<Event> next_live(Time now);

 private:
  Generator generator_;
  std::deque<Event> past_;
};

}  // namespace freshet
