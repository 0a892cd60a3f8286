#include "engine/cells/attribution.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace freshet {
namespace {

constexpr Time kRest = 7 * kDay;
// Events can name any scenario. Beyond so many names, the others count as one.
constexpr std::size_t kMostScenarioNames = 1000;

std::uint64_t day_key(ScenarioId scenario, Time time) {
  const auto day = static_cast<std::int32_t>(time / kDay - static_cast<int>(time % kDay < 0));
  return std::uint64_t{scenario} << 32 | static_cast<std::uint32_t>(day);
}

}  // namespace

Attribution::Attribution(const EngineSettings& settings, const EventClock& clock, Tables& tables)
    : settings_(settings),
      clock_(clock),
      users_(tables, TableTag::kExposures),
      days_(tables, TableTag::kDailyOutcomes),
      expiry_(tables, TableTag::kExposureExpiry, 5 * kMinute, false),
      record_(tables, TableTag::kAttribution, [this](ByteWriter& out) { write(out); }) {
  record_.load([this](ByteReader& in) { read(in); });
}

void Attribution::write(ByteWriter& out) const {
  out.put(is_used_);
  out.put(experiments_begun_);
  out.put(scenarios_.size());
  for (const auto& [name, total] : scenarios_) {
    out.put_all(name);
    out.put(total);
  }
  for (const auto& [name, running] : experiments_) {
    out.put_all(name);
    out.put_all(running.definition);
    out.put(running.number);
    out.put(running.after);
    out.put(running.arms.size());
    for (const auto& [scenario, arm] : running.arms) {
      out.put(scenario);
      out.put(arm);
    }
  }
}

void Attribution::read(ByteReader& in) {
  in.get(is_used_);
  in.get(experiments_begun_);
  scenarios_.resize(in.get<std::size_t>());
  for (ScenarioId number = 0; auto& [name, total] : scenarios_) {
    in.get_all(name);
    in.get(total);
    numbers_[name] = number++;
  }
  while (!in.done()) {
    Running& running = experiments_[std::string(in.get_text())];
    in.get_all(running.definition);
    in.get(running.number);
    in.get(running.after);
    for (auto left = in.get<std::size_t>(); left > 0; --left) in.get(running.arms[in.get<ScenarioId>()]);
  }
}

ScenarioId Attribution::intern(const std::string& scenario, bool is_configured) {
  if (const auto found = numbers_.find(scenario); found != numbers_.end()) return found->second;
  if (!is_configured && scenarios_.size() > kMostScenarioNames) return intern("(other)", true);
  scenarios_.emplace_back(scenario, Outcome());
  return numbers_[scenario] = static_cast<ScenarioId>(scenarios_.size() - 1);
}

void Attribution::set_experiments(const Scenarios& scenarios) {
  for (const auto& [name, scenario] : scenarios.all()) intern(name, true);
  std::erase_if(experiments_, [&](const auto& running) { return !scenarios.experiments().contains(running.first); });
  for (const auto& [name, experiment] : scenarios.experiments()) {
    std::string definition = experiment.scenario;
    for (const auto& [arm, share] : experiment.arms) definition += fmt::format(" {}={}", arm, share);
    Running& running = experiments_[name];
    const auto agreed = settings_.experiment_starts.find(name);
    const bool is_agreed = agreed != settings_.experiment_starts.end();
    if (running.definition == definition && (!is_agreed || running.after == agreed->second)) continue;
    running = {definition, ++experiments_begun_, is_agreed ? agreed->second : clock_.newest()};
    for (const auto& arm : experiment.arms) running.arms[intern(arm.first, true)];
  }
}

// A click must outlast its window for a purchase that comes late, and an impression the rest that it helps to begin.
Time Attribution::retention() const {
  const Time wanted = 2 * std::max(kRest, settings_.attribution_window);
  return settings_.window == 0 ? wanted : std::min(wanted, settings_.window);
}

void Attribution::count_share(Arm& arm, const Exposures::Share& share, int sign) {
  const std::array<__int128, 3> by_goal = {share.purchases, share.revenue / (kMoneyUnit / 100), share.clicks};
  for (std::size_t goal = 0; goal < by_goal.size(); ++goal) arm.squares[goal] += sign * by_goal[goal] * by_goal[goal];
  arm.total.users += sign;
}

void Attribution::add_to_share(Exposures& user, Running& experiment, const Exposures::Share& more) {
  Arm& arm = experiment.arms.at(static_cast<ScenarioId>(more.scenario));
  const auto share = std::ranges::find_if(user.shares, [&more](const Exposures::Share& each) {
    return each.experiment == more.experiment && each.scenario == more.scenario;
  });
  if (share == user.shares.end()) return count_share(arm, user.shares.emplace_back(more), +1);
  count_share(arm, *share, -1);
  share->revenue =
      static_cast<Money>(std::clamp<__int128>(__int128{share->revenue} + more.revenue, -INT64_MAX, INT64_MAX));
  share->clicks += more.clicks;
  share->purchases += more.purchases;
  count_share(arm, *share, +1);
}

void Attribution::count(const NameDigest& user, ScenarioId scenario, Time time, const Outcome& more) {
  scenarios_[scenario].second += more;
  days_.edit(day_key(scenario, time)).outcome += more;
  for (auto& [name, running] : experiments_) {
    if (time <= running.after || !running.arms.contains(scenario)) continue;
    running.arms[scenario].total += more;
    add_to_share(users_.edit(user), running,
                 {static_cast<Money>(more.revenue), running.number, scenario, static_cast<std::int32_t>(more.clicks),
                  static_cast<std::int32_t>(more.purchases)});
    schedule(user, time);
  }
}

void Attribution::schedule(const NameDigest& user, Time time) {
  if (const Time scheduled = users_.get(user).expiry_check; scheduled != kNever && scheduled <= time) return;
  expiry_.add({users_.edit(user).expiry_check = time, user});
}

bool Attribution::add(const NameDigest& user, const Event& event, Time time) {
  const Exposures::Exposure exposure{time, event.item, intern(event.scenario, false),
                                     event.action != Action::kImpression};
  too_late_ += static_cast<std::uint64_t>(time < horizon());
  if (time < horizon() || users_.get(user).has(exposure)) return false;
  is_used_ = true;
  users_.edit(user).add(exposure);
  schedule(user, time);
  count(user, exposure.scenario, time, exposure.is_click ? Outcome{.clicks = 1} : Outcome{.impressions = 1});
  return true;
}

ScenarioId Attribution::credit_for(const NameDigest& user, std::string_view item, Time time) {
  if (!is_used_) return kNoScenario;
  const Exposures& own = users_.get(user);
  const Time from = std::max(earlier_by(settings_.attribution_window, time), horizon());
  for (std::size_t at = own.count_until(time); at > 0 && own[at - 1].time >= from; --at) {
    if (own[at - 1].is_click && own[at - 1].item == item) return own[at - 1].scenario;
  }
  return kNoScenario;
}

void Attribution::count_purchase(const NameDigest& user, ScenarioId credit, Time time, Money value, int sign) {
  if (credit != kNoScenario) count(user, credit, time, {.revenue = __int128{sign} * value, .purchases = sign});
}

std::optional<Time> Attribution::hand_over(const NameDigest& from, const NameDigest& to, Time until) {
  std::optional<Time> first_click;
  if (!is_used_ || users_.get(from).empty()) return first_click;
  Exposures &giver = users_.edit(from), &taker = users_.edit(to);
  for (const Exposures::Share& share : std::exchange(giver.shares, {})) {
    for (auto& [name, running] : experiments_) {
      if (running.number != share.experiment) continue;
      count_share(running.arms.at(static_cast<ScenarioId>(share.scenario)), share, -1);
      add_to_share(taker, running, share);
      schedule(to, until);
    }
  }
  const std::size_t given = giver.count_until(until);
  for (std::size_t at = 0; at < given; ++at) {
    const Exposures::Exposure each = giver[at];
    if (each.is_click && !first_click) first_click = each.time;
    if (taker.has(each)) {
      count(to, each.scenario, each.time, each.is_click ? Outcome{.clicks = -1} : Outcome{.impressions = -1});
    } else {
      taker.add(each);
      schedule(to, each.time);
    }
  }
  giver.drop_oldest(given);
  if (giver.empty()) giver = {};
  return first_click;
}

void Attribution::erase(const NameDigest& user, Time until) {
  if (!is_used_ || users_.get(user).empty()) return;
  Exposures& own = users_.edit(user);
  own.drop_oldest(own.count_until(until));
  if (own.size() == 0) own = {};
}

void Attribution::expire_one() {
  const Check check = expiry_.take();
  if (users_.get(check.user).expiry_check != check.time) return;
  Exposures& own = users_.edit(check.user);
  own.drop_oldest(own.count_until(horizon() - 1));
  std::erase_if(own.shares, [this](const Exposures::Share& share) {
    return std::ranges::none_of(experiments_,
                                [&](const auto& running) { return running.second.number == share.experiment; });
  });
  own.expiry_check = kNever;
  // Each check copies the record, so a busy user's come some time apart.
  if (!own.empty())
    schedule(check.user, own.size() == 0 ? clock_.newest() : std::max(own[0].time, horizon() + retention() / 16));
}

std::vector<std::string> Attribution::resting(const NameDigest& user, std::string_view scenario,
                                              std::size_t after) const {
  struct Passing {
    std::size_t times = 0;
    Time rests_from = kNever;
  };
  if (!is_used_) return {};
  Exposures scratch;
  const Exposures& own = users_.peek(user, scratch);
  const ScenarioId number = numbers_.find(scenario)->second;
  std::map<std::string_view, Passing> items;
  for (std::size_t at = own.count_until(earlier_by(1, horizon())); at < own.size(); ++at) {
    const Exposures::Exposure each = own[at];
    if (each.is_click) {
      items.erase(each.item);
    } else if (each.scenario == number && ++items[each.item].times == after) {
      items[each.item] = {0, each.time};
    }
  }
  std::vector<std::string> names;
  for (const auto& [item, passing] : items) {
    if (passing.rests_from > earlier_by(kRest, clock_.newest())) names.emplace_back(item);
  }
  return names;
}

void Attribution::export_events(const NameDigest& user, std::vector<Event>& events) const {
  Exposures scratch;
  const Exposures& own = users_.peek(user, scratch);
  for (std::size_t at = 0; at < own.size(); ++at) {
    const Exposures::Exposure each = own[at];
    const std::string& scenario = scenarios_[each.scenario].first;
    if (!each.is_click) {
      events.push_back(
          {.action = Action::kImpression, .item = std::string(each.item), .time = each.time, .scenario = scenario});
      continue;
    }
    // A click is an interaction's, and shows only while its cell holds that.
    const auto clicked = std::ranges::find_if(events, [&each](const Event& event) {
      return event.time == each.time && event.action == Action::kInteract && event.item == each.item;
    });
    if (clicked == events.end()) continue;
    (clicked->scenario.empty() ? *clicked : events.emplace_back(Event(*clicked))).scenario = scenario;
  }
}

Outcomes Attribution::outcomes(const Scenarios& scenarios, bool by_day) const {
  Outcomes all;
  for (const auto& [name, total] : scenarios_) {
    const auto known = scenarios.all().find(name);
    if (total != Outcome() || (known != scenarios.all().end() && known->second.is_configured))
      all.scenarios[name].total = total;
  }
  if (by_day) {
    days_.for_each([&](std::uint64_t key, const Day& day) {
      all.scenarios[scenarios_[key >> 32].first].by_day[static_cast<std::int32_t>(key)] = day.outcome;
    });
  }
  for (const auto& [name, running] : experiments_) {
    all.experiment_starts[name] = running.after;
    for (const auto& [scenario, arm] : running.arms) {
      const auto real = [&squares = arm.squares](std::size_t goal) { return static_cast<double>(squares[goal]); };
      all.experiments[name][scenarios_[scenario].first] = {arm.total, {real(0), real(1) / 1e4, real(2)}};
    }
  }
  return all;
}

}  // namespace freshet
