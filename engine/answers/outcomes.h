#pragma once

#include <array>

#include "engine/events/event.h"
#include "engine/settings/scenario.h"

namespace freshet {

// What lists have earned. Sums of money have no overflow.
struct Outcome {
  __int128 revenue = 0;  // As Money, in the report's currency.
  std::int64_t impressions = 0, clicks = 0, purchases = 0;
  std::int64_t users = 0;                      // Of an arm: those who were shown it or clicked in it.
  std::map<Currency, __int128> revenue_apart;  // In the currencies that have no rate.

  Outcome& operator+=(const Outcome& more) {
    revenue += more.revenue;
    impressions += more.impressions;
    clicks += more.clicks;
    purchases += more.purchases;
    users += more.users;
    for (const auto& [currency, amount] : more.revenue_apart) revenue_apart[currency] += amount;
    return *this;
  }
  bool operator==(const Outcome&) const = default;
};

struct ScenarioOutcomes {
  Outcome total;
  std::map<std::int32_t, Outcome> by_day;  // In days since 1970, in UTC. A purchase counts on its own day.
  std::map<int, Outcome> by_place;         // From 1. Only impressions that have a position, and the clicks on them.

  bool operator==(const ScenarioOutcomes&) const = default;
};

// Its purchases and revenue are all that its users have bought since they met it, credited to a list or not.
struct ArmOutcomes {
  Outcome total;
  // By Experiment::Goal: the sum of each user's total, squared. Revenue is in whole units here.
  std::array<double, 3> squares{};

  bool operator==(const ArmOutcomes&) const = default;
};

struct Outcomes {
  Currency currency;  // The report's. None if the amounts name none.
  // Every name that events have given, and every configured scenario.
  std::map<std::string, ScenarioOutcomes> scenarios;
  // By experiment and arm. They count the events after the newest that the state had when it was given the experiment.
  std::map<std::string, std::map<std::string, ArmOutcomes>> experiments;
  std::map<std::string, Time> experiment_starts;  // That time.

  bool operator==(const Outcomes&) const = default;
};

}  // namespace freshet
