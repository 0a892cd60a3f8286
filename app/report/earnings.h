#pragma once

#include "app/report/standing.h"
#include "engine/reader.h"

namespace freshet {

// What `freshet report` and /v1/report say.
struct Earnings {
  std::uint64_t seq = 0;
  std::map<std::string, ScenarioOutcomes> scenarios;
  std::vector<Standing> experiments;
  Currency currency;  // Of `revenue`. None if the amounts name none.
  std::map<std::string, Time> experiment_starts;
  std::map<std::string, EntryCounts> exploration;
};

inline constexpr std::size_t kAllDays = 1'000'000;

// Keeps so many days, up to the newest on which anything was counted.
Earnings earnings_of(const Reader& reader, std::size_t days);

std::string earnings_as_json(const Earnings& earnings);
std::string earnings_as_text(const Earnings& earnings);

}  // namespace freshet
