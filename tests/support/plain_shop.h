#pragma once

#include <map>
#include <set>

#include "tests/support/plain_orders.h"

namespace freshet::testing {

// What a log of a shop means, worked out from all of its events in the plainest way. No two of them may have the same
// time, unless they are the same.
struct PlainShop {
  static constexpr Time kAttributionWindow = 6 * kHour;
  struct Earned {
    std::int64_t impressions = 0, clicks = 0, purchases = 0, users = 0;
    std::map<std::string, double> revenue;  // By currency.
    double purchase_squares = 0, click_squares = 0;
  };

  PlainShop(std::vector<Event> events, Time window);

  // n / √(buyers × buyers) for each partner.
  std::map<std::string, double> together(const std::string& item) const;
  std::map<std::string, double> audience(const std::set<std::string>& types, Time period) const;

  std::map<std::string, std::vector<Event>> live;  // Each user's interactions that stand.
  // For a log without a window or an erasure. The arms are those of an experiment among all of its scenarios.
  std::map<std::string, Earned> earned, arms;
  std::map<std::string, std::string> arm_of;
  Time newest = kNever;

 private:
  void count_earnings(const std::string& user, std::vector<Event> events, const std::vector<PlainLine>& lines);
};

struct ShopMix {
  bool deletes = true, erasures = true, impressions = true;
  enum Logins { kNone, kOwnDevices, kSharedDevices } logins = kNone;
  Time step = 11 * kMinute;
};
// Views, ratings, clicks, impressions, orders with their retries, changes and returns, and so on, in order of time.
std::vector<Event> random_shop_events(std::uint64_t seed, std::size_t count, ShopMix mix);

}  // namespace freshet::testing
