#pragma once

#include "app/generator/shop.h"
#include "engine/engine.h"

namespace freshet {

// The demo's shop. Its log ends a week ago, when it got its widgets; the visits since then are made up as fast as the
// service takes them, so that the report has some days to show, and then go on live. For one thread at a time.
class DemoShop {
 public:
  explicit DemoShop(Time now);

  // Its scenarios and its experiment, where the settings say nothing else.
  static void add_settings(SettingValues& values);

  std::shared_ptr<Shop> log() const { return shop_; }
  // After the log: the next event that is due, of customers who are shown this engine's lists.
  std::optional<Event> next_event(Time now, const Engine& engine);
  bool is_closed(Time now) const { return now > opened_ + 2 * kHour; }

 private:
  Time opened_, next_visit_;
  std::shared_ptr<Shop> shop_;
};

}  // namespace freshet
