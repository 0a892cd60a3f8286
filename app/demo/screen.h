#pragma once

#include <unordered_map>

#include "app/demo/output_watcher.h"
#include "app/service/status.h"
#include "engine/events/event.h"

namespace freshet {

// Prints the demo's output on stdout. It only appends, except for the rate line, which a terminal updates in place. Not
// thread-safe.
class DemoScreen {
 public:
  DemoScreen();

  void learn_title(const Event& event);
  void say(const std::string& text);
  // Limits its own refresh rate, so it can be called often.
  void show_rate(const ServiceStatus& status, double seconds);
  // Shows the list after a choice, with new entries marked. `delay_seconds` is nullopt if no new list arrived.
  void show_choice(const Event& event, const WatchedList& before, const WatchedList& after,
                   std::optional<double> delay_seconds);

 private:
  std::string title_of(const std::string& item) const;

  const bool on_terminal_;
  bool rate_visible_ = false;
  double rate_shown_at_ = 0;
  std::unordered_map<std::string, std::string> titles_;
};

}  // namespace freshet
