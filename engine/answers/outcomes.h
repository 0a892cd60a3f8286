#pragma once

#include <array>

#include "engine/events/event.h"
#include "engine/settings/scenario.h"

namespace freshet {

// What some lists have earned. Money is summed in 128 bits, so that it cannot overflow.
struct Outcome {
  __int128 revenue = 0;  // As Money, in the report's currency.
  std::int64_t impressions = 0, clicks = 0, purchases = 0;
  std::int64_t users = 0;  // For an experiment's arm: the users who were shown the arm or clicked in it.
  std::map<Currency, __int128> revenue_apart;  // Revenue in currencies that have no exchange rate.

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
  std::map<std::int32_t, Outcome> by_day;  // Keyed by UTC days since 1970. A purchase counts on the day it was made.
  // Keyed by position in the list, from 1. It counts only impressions that have a position, and the clicks on them.
  std::map<int, Outcome> by_place;

  bool operator==(const ScenarioOutcomes&) const = default;
};

// The totals of one arm of an experiment. Purchases and revenue include everything that the arm's users have bought
// since they entered it, whether or not a list was credited.
struct ArmOutcomes {
  Outcome total;
  // The sum over users of each user's squared total, indexed by Experiment::Goal. It gives the variance. Revenue is in
  // whole currency units here.
  std::array<double, 3> squares{};

  bool operator==(const ArmOutcomes&) const = default;
};

struct Outcomes {
  Currency currency;  // The report's currency, or none if no amount names one.
  // Has every configured scenario, and every scenario name that an event has mentioned.
  std::map<std::string, ScenarioOutcomes> scenarios;
  // Keyed by experiment, then by arm. An experiment counts only the events after its time in `experiment_starts`.
  std::map<std::string, std::map<std::string, ArmOutcomes>> experiments;
  // By default, the time of the state's newest event when the experiment was configured.
  std::map<std::string, Time> experiment_starts;

  bool operator==(const Outcomes&) const = default;
};

}  // namespace freshet
