#include "tests/support/plain_shop.h"

#include <algorithm>
#include <cmath>
#include "engine/base/random.h"

namespace freshet::testing {
namespace {

constexpr Time kHalfHour = 30 * kMinute;

bool is_purchase(const Event& event) { return event.action == Action::kInteract && event.type == "purchase"; }

// The last of the user's events on the item before that one, or itself, that is within the span and passes the test.
template <class Test>
const Event* last_before(const std::vector<Event>& events, const Event& later, Time span, const Test& test) {
  const Event* last = nullptr;
  for (const Event& event : events) {
    if (event.item == later.item && event.time <= later.time && *later.time - *event.time <= span && test(event))
      last = &event;
  }
  return last;
}

class RandomShop {
 public:
  RandomShop(std::uint64_t seed, ShopMix mix) : random_{seed}, mix_(mix) {}

  Event next(Time time) {
    person_ = random_.below(5);
    Event event{.user = "u" + std::to_string(person_), .item = "i" + std::to_string(random_.below(12)), .time = time};
    const std::uint32_t roll = random_.below(100);
    if (roll < 35) {
      buy(event);
    } else if (roll < 48) {
      take_back(event);
    } else if (roll < 92 || !mix_.deletes) {
      browse(event);
    } else {
      event.action = roll < 98 ? Action::kDeleteCell : Action::kDeleteItem;
      if (roll == 99 && mix_.erasures) event.action = Action::kDeleteUser;
      if (event.action == Action::kDeleteItem) event.user.clear();
    }
    if (mix_.logins != ShopMix::kNone && !event.user.empty()) sit_at_device(event);
    return event;
  }

 private:
  bool happens(std::uint32_t one_in) { return random_.below(one_in) == 0; }
  const Event* lately(const std::vector<Event>& events) {
    return events.empty() ? nullptr
                          : &events[events.size() - 1 - random_.below(std::min<std::size_t>(6, events.size()))];
  }

  void buy(Event& event) {
    const Event* const old = happens(4) ? lately(bought_[person_]) : nullptr;
    if (old != nullptr && old->line.empty()) {
      const std::optional<Time> time = event.time;
      (event = *old).time = time;
      return;
    }
    if (const Event* seen = happens(2) ? lately(seen_[person_]) : nullptr) event.item = seen->item;
    event.type = "purchase";
    if (happens(4)) ++orders_[person_];
    event.order = old != nullptr ? old->order : happens(10) ? "" : event.user + "-" + std::to_string(orders_[person_]);
    event.line = old != nullptr ? old->line : happens(3) ? std::to_string(++lines_) : "";
    event.quantity = static_cast<float>(1 + random_.below(3));
    event.value = (1 + random_.below(100)) * kMoneyUnit;
    event.currency = *Currency::parse(person_ % 2 == 0 ? "EUR" : "JPY");
    if (old != nullptr && happens(4)) {
      event = {.action = Action::kDeleteCell,
               .user = event.user,
               .item = old->item,
               .time = event.time,
               .order = old->order,
               .line = old->line};
    } else {
      bought_[person_].push_back(event);
    }
  }

  void take_back(Event& event) {
    event.action = Action::kReturn;
    if (const Event* old = lately(bought_[person_])) {
      event.order = happens(3) ? "" : happens(8) ? "a credit note" : old->order;
      event.item = !event.order.empty() && happens(5) ? "" : old->item;
    }
    event.quantity = event.item.empty() ? 0 : static_cast<float>(random_.below(4));
    event.value = happens(2) ? 0 : random_.below(80) * kMoneyUnit + 17;
    if (happens(4)) event.line = "refund " + std::to_string(random_.below(2));
  }

  void browse(Event& event) {
    if (const Event* seen = happens(2) ? lately(seen_[person_]) : nullptr) event.item = seen->item;
    const std::uint32_t roll = random_.below(mix_.impressions ? 10 : 6);
    if (roll < 1) {
      event.rating = static_cast<Hundredths>(100 + 100 * random_.below(5));
    } else if (roll < 8) {
      event.type = roll < 6 ? "view" : "click";
    } else {
      event.action = Action::kImpression;
    }
    if ((roll >= 2 && roll < 6) || roll >= 8) event.scenario = happens(2) ? "home" : "cart";
    seen_[person_].push_back(event);
  }

  void sit_at_device(Event& event) {
    const std::uint32_t device = random_.below(3);
    const std::string alias =
        mix_.logins == ShopMix::kSharedDevices ? std::to_string(device) : event.user + std::to_string(device);
    if (const std::uint32_t who = random_.below(10); who < 5) {
      event.user = "alias:" + alias;
    } else if (who == 5 && event.action != Action::kDeleteUser) {
      event.alias = alias;
    }
  }

  Random random_;
  ShopMix mix_;
  std::uint32_t person_ = 0, lines_ = 0;
  std::map<std::uint32_t, std::uint32_t> orders_;
  std::map<std::uint32_t, std::vector<Event>> bought_, seen_;
};

}  // namespace

PlainShop::PlainShop(std::vector<Event> events, Time window) {
  std::ranges::sort(events, {}, &Event::time);
  events.erase(std::unique(events.begin(), events.end(),
                           [](const Event& left, const Event& right) { return left.time == right.time; }),
               events.end());
  for (const Event& event : events) {
    if (event.action == Action::kInteract) newest = *event.time;
    live[event.user];
  }
  std::map<std::string, std::vector<Event>> by_owner;
  for (const Event& event : with_owners(events, window)) {
    if (window == 0 || *event.time >= newest - window) by_owner[event.user].push_back(event);
  }
  for (const auto& owner : by_owner) {
    const std::vector<Event>& own = owner.second;
    const auto keep_unless_deleted = [&](const Event& event) {
      const auto deletes = [&event](const Event& later) {
        return later.item == event.item && later.time > event.time &&
               (later.action == Action::kDeleteItem || (later.action == Action::kDeleteCell && later.line.empty()));
      };
      if (std::ranges::none_of(own, deletes) &&
          (!by_owner.contains("") || std::ranges::none_of(by_owner.at(""), deletes)))
        live[owner.first].push_back(event);
    };
    for (const Event& event : own) {
      if (event.action == Action::kInteract && !is_purchase(event)) keep_unless_deleted(event);
    }
    const std::vector<PlainLine> lines = plain_lines(own, window > 0);
    for (const PlainLine& line : lines) {
      if (line.units_left > 0) keep_unless_deleted(line.purchase);
    }
    count_earnings(owner.first, own, lines);
  }
  live.erase("");
}

void PlainShop::count_earnings(const std::string& user, std::vector<Event> events,
                               const std::vector<PlainLine>& lines) {
  const auto is_impression = [](const Event& event) { return event.action == Action::kImpression; };
  const auto is_click = [](const Event& event) { return event.action == Action::kInteract && !event.scenario.empty(); };
  const auto first = std::ranges::find_if(events, [](const Event& event) { return !event.scenario.empty(); });
  if (first == events.end()) return;
  Earned& arm = arms[arm_of[user] = first->scenario];
  const Earned before = arm;
  for (Event& event : events) {
    const Event* const shown = last_before(events, event, kHalfHour, is_impression);
    if (event.type == "click" && event.scenario.empty() && shown != nullptr) event.scenario = shown->scenario;
    const auto is_earlier_click = [&](const Event& other) {
      return is_click(other) && other.scenario == event.scenario && other.time < event.time;
    };
    if (event.scenario.empty()) continue;
    for (Earned* total : {&arm, &earned[event.scenario]}) {
      if (is_impression(event)) ++total->impressions;
      if (is_click(event) && last_before(events, event, kHalfHour, is_earlier_click) == nullptr) ++total->clicks;
    }
  }
  for (const PlainLine& line : lines) {
    const auto count = [&line](Earned& total) {
      total.purchases += line.units_left > 0 ? 1 : 0;
      total.revenue[line.purchase.currency.name()] += line.worth_left;
    };
    if (const Event* click = last_before(events, line.purchase, kAttributionWindow, is_click))
      count(earned[click->scenario]);
    if (line.purchase.time >= first->time) count(arm);
  }
  ++arm.users;
  arm.purchase_squares += std::pow(arm.purchases - before.purchases, 2);
  arm.click_squares += std::pow(arm.clicks - before.clicks, 2);
}

std::map<std::string, double> PlainShop::together(const std::string& item) const {
  std::map<std::string, std::map<std::string, std::set<std::string>>> users_of_pairs;
  for (const auto& [user, events] : live) {
    for (const Event& line : events) {
      if (!is_purchase(line) || line.order.empty()) continue;
      for (const Event& other : events) {
        if (is_purchase(other) && other.item != line.item && other.order == line.order)
          users_of_pairs[line.item][other.item].insert(user);
      }
    }
  }
  std::map<std::string, double> sums, scores;
  double total = 0, step = 1;
  for (const auto& [one, partners] : users_of_pairs) {
    for (const auto& partner : partners) sums[one] += static_cast<double>(partner.second.size());
    total += sums[one];
  }
  // The formula is that of docs/scenarios.md.
  while (total / step >= 32) step *= 2;
  total = std::ceil(total / step) * step;
  for (const auto& [other, users] : users_of_pairs[item]) {
    const double expected = sums[item] * sums[other] / (total - std::max(sums[item], sums[other]) + 10);
    const double excess = static_cast<double>(users.size()) - expected;
    if (excess > 0) scores[other] = excess / std::sqrt(expected + 20);
  }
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
  RandomShop shop(seed, mix);
  std::vector<Event> events(count);
  for (std::size_t at = 0; at < count; ++at) events[at] = shop.next(20'000 * kDay + static_cast<Time>(at) * mix.step);
  return events;
}

}  // namespace freshet::testing
