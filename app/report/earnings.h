#pragma once

#include "app/report/experiment_result.h"
#include "engine/reader.h"

namespace freshet {

// The contents of `freshet report` and /v1/report.
struct Earnings {
  std::uint64_t seq = 0;
  std::map<std::string, ScenarioOutcomes> scenarios;
  std::vector<ExperimentResult> experiments;
  Currency currency;  // The currency of all revenue, or none if no amount names one.
  std::map<std::string, Time> experiment_starts;
  std::map<std::string, EntryCounts> exploration;
};

inline constexpr std::size_t kAllDays = 1'000'000;

// Keeps the daily figures of the last `days` days, ending with the newest day on which anything was counted.
Earnings earnings_of(const Reader& reader, std::size_t days);

std::string earnings_as_json(const Earnings& earnings);
std::string earnings_as_text(const Earnings& earnings);

}  // namespace freshet
