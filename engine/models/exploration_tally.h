#pragma once

#include <map>
#include <mutex>
#include <string>

#include "engine/answers/entry_counts.h"
#include "engine/answers/list.h"
#include "engine/store/tables.h"

namespace freshet {

// Counts how many of each scenario's list entries are exploration. No list depends on the counts, so queries may add to
// them from any thread. They cover only this instance, and a crash loses what was counted since the last checkpoint.
class ExplorationTally {
 public:
  explicit ExplorationTally(Tables& tables);

  void count(const std::string& scenario, EntryCounts::Count EntryCounts::*way, const List& list);
  // Returns the counts of the scenarios that have explored at all.
  std::map<std::string, EntryCounts> all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, EntryCounts> counts_;
  SingleRecord record_;
};

}  // namespace freshet
