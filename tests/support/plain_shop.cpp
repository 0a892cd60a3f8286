#include "tests/support/plain_shop.h"

#include <algorithm>
#include <cmath>
#include "engine/base/random.h"

namespace freshet::testing {
namespace {

// From here on, every event is of the user who owns it in the end.
void hand_over_aliases(std::vector<Event>& events) {
  std::map<std::string, std::string> next_login;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    if (!event->alias.empty()) next_login["alias:" + event->alias] = event->user;
    if (next_login.contains(event->user)) event->user = next_login[event->user];
  }
}

bool is_purchase(const Event& event) { return event.action == Action::kInteract && event.type == "purchase"; }

}  // namespace

PlainShop::PlainShop(std::vector<Event> events, Time window) {
  std::ranges::sort(events, {}, &Event::time);
  events.erase(std::unique(events.begin(), events.end(),
                           [](const Event& left, const Event& right) { return left.time == right.time; }),
               events.end());
  hand_over_aliases(events);
  std::map<std::pair<std::string, std::string>, Event> last_click;
  std::map<Time, std::string> credit;
  std::map<std::string, Time> erased_until;
  const auto count_purchase = [&](const Event& purchase, int sign) {
    if (!credit.contains(*purchase.time)) return;
    earned[credit[*purchase.time]].purchases += sign;
    earned[credit[*purchase.time]].revenue += sign * purchase.value;
  };
  for (const Event& event : events) {
    std::vector<Event>& own = live[event.user];
    const auto is_of_item = [&event](const Event& other) { return other.item == event.item; };
    if (event.action == Action::kInteract) newest = *event.time;
    if (event.action == Action::kDeleteUser) {
      own.clear();
      erased_until[event.user] = *event.time + kHour;
    }
    if (*event.time < erased_until[event.user]) continue;
    if (event.action == Action::kDeleteCell) std::erase_if(own, is_of_item);
    if (event.action == Action::kImpression) ++earned[event.scenario].impressions;
    if (event.action == Action::kDeleteItem) {
      for (auto& user : live) std::erase_if(user.second, is_of_item);
    }
    if (event.action == Action::kReturn) {
      const auto bought = std::find_if(own.rbegin(), own.rend(),
                                       [&](const Event& other) { return is_purchase(other) && is_of_item(other); });
      if (bought == own.rend()) continue;
      count_purchase(*bought, -1);
      own.erase(bought.base() - 1);
    }
    if (event.action != Action::kInteract) continue;
    own.push_back(event);
    if (!event.scenario.empty()) ++earned[(last_click[{event.user, event.item}] = event).scenario].clicks;
    const auto click = last_click.find({event.user, event.item});
    if (is_purchase(event) && click != last_click.end() && *click->second.time >= *event.time - 7 * kDay)
      credit[*event.time] = click->second.scenario;
    count_purchase(event, +1);
  }
  for (auto& user : live)
    std::erase_if(user.second, [&](const Event& event) { return window > 0 && *event.time < newest - window; });
}

std::map<std::string, double> PlainShop::together(const std::string& item) const {
  std::map<std::string, std::set<std::string>> buyers, with_item;
  for (const auto& [user, events] : live) {
    for (const Event& line : events) {
      if (!is_purchase(line)) continue;
      buyers[line.item].insert(user);
      for (const Event& other : events) {
        if (is_purchase(other) && other.item == item && line.item != item && other.order == line.order)
          with_item[line.item].insert(user);
      }
    }
  }
  std::map<std::string, double> scores;
  for (const auto& [other, users] : with_item)
    scores[other] =
        static_cast<double>(users.size()) / std::sqrt(static_cast<double>(buyers[item].size() * buyers[other].size()));
  return scores;
}

std::map<std::string, double> PlainShop::audience(const std::set<std::string>& types, Time period) const {
  std::map<std::string, double> users;
  for (const auto& user : live) {
    std::set<std::string> items;
    for (const Event& event : user.second) {
      if (types.contains(event.type) && *event.time >= newest - period) items.insert(event.item);
    }
    for (const std::string& item : items) ++users[item];
  }
  return users;
}

std::vector<Event> random_shop_events(std::uint64_t seed, std::size_t count, ShopMix mix) {
  Random random{seed};
  std::vector<Event> events(count);
  for (std::size_t at = 0; at < count; ++at) {
    Event& event = events[at];
    event = {.user = "u" + std::to_string(random.below(6)),
             .item = "i" + std::to_string(random.below(12)),
             .time = 20'000 * kDay + static_cast<Time>(at) * 37 * kMinute};
    const std::uint32_t roll = random.below(mix.deletes ? 100 : 92);
    const std::string scenario = random.below(2) == 0 ? "home" : "cart";
    if (roll < 45) {
      event.type = "purchase";
      event.order = "o" + std::to_string(at / 30 + random.below(2));
      event.value = 1 + random.below(100'000);
    } else if (roll < 70) {
      event.type = "view";
      if (roll < 60) event.scenario = scenario;
    } else if (roll < 80) {
      event.action = Action::kImpression;
      event.scenario = scenario;
    } else {
      event.action = roll < 92   ? Action::kReturn
                     : roll < 98 ? Action::kDeleteCell
                     : roll < 99 ? Action::kDeleteItem
                                 : Action::kDeleteUser;
      if (event.action == Action::kDeleteItem) event.user.clear();
      // Erasure also follows an account's aliases, which this model does not.
      if (event.action == Action::kDeleteUser && mix.logins) event.action = Action::kDeleteCell;
    }
    if (!mix.logins || event.user.empty()) continue;
    const std::string alias = "a" + std::to_string(random.below(3));
    if (const std::uint32_t who = random.below(10); who < 4) {
      event.user = "alias:" + alias;
    } else if (who == 4) {
      event.alias = alias;
    }
  }
  return events;
}

}  // namespace freshet::testing
