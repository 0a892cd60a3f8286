#pragma once

#include <map>
#include <set>
#include "engine/events/event.h"

namespace freshet::testing {

// What a log of a shop means, worked out from all of its events in the plainest way. No two of them may have the same
// time, unless they are the same.
struct PlainShop {
  struct Earned {
    std::int64_t impressions = 0, clicks = 0, purchases = 0;
    Money revenue = 0;
    bool operator==(const Earned&) const = default;
  };

  PlainShop(std::vector<Event> events, Time window);

  // n / √(buyers × buyers) for each partner.
  std::map<std::string, double> together(const std::string& item) const;
  std::map<std::string, double> audience(const std::set<std::string>& types, Time period) const;

  std::map<std::string, std::vector<Event>> live;  // Each user's interactions that stand, oldest first.
  std::map<std::string, Earned> earned;
  Time newest = kNever;
};

struct ShopMix {
  bool deletes = true, logins = false;
};
// Views, orders, returns, impressions and clicks, in order of time.
std::vector<Event> random_shop_events(std::uint64_t seed, std::size_t count, ShopMix mix);

}  // namespace freshet::testing
