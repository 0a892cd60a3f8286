#pragma once

#include "app/generator/shop.h"
#include "engine/engine.h"

namespace freshet {

// The demo's shop. Its log ends a week ago, when the shop got its widgets. The visits since then are generated as fast
// as the service takes them, so that the report has some days to show. After that, they continue in real time. Not
// thread-safe.
class DemoShop {
 public:
  explicit DemoShop(Time now);

  // Adds the shop's scenarios and its experiment, without overriding any setting that is already there.
  static void add_settings(SettingValues& values);

  std::shared_ptr<Shop> log() const { return shop_; }
  // Returns the next event that is due after the log's end. The simulated customers react to this engine's lists.
  std::optional<Event> next_event(Time now, const Engine& engine);
  bool is_closed(Time now) const { return now > opened_ + 2 * kHour; }

 private:
  Time opened_, next_visit_;
  std::shared_ptr<Shop> shop_;
};

}  // namespace freshet
