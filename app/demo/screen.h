#pragma once

#include <unordered_map>

#include "app/demo/output_watcher.h"
#include "app/service/status.h"
#include "engine/events/event.h"

namespace freshet {

// What the demo prints on stdout. It only ever appends, but for one line that a terminal shows in place. For one thread
// at a time.
class DemoScreen {
 public:
  DemoScreen();

  void learn_title(const Event& event);
  void say(const std::string& text);
  // Call it as often as you like.
  void show_rate(const ServiceStatus& status, double seconds);
  // Marks what was not in the list before. Without `delay_seconds`, no new list has come.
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
