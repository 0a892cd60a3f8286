#pragma once

#include <map>
#include <mutex>
#include <string>

#include "engine/answers/entry_counts.h"
#include "engine/answers/list.h"
#include "engine/store/tables.h"

namespace freshet {

// How much of each scenario's lists goes to exploration. No list depends on it, so queries may add to it from any
// thread. It tells of this engine's own lists, and is not exact: a crash loses what came after the last checkpoint.
class ExplorationTally {
 public:
  explicit ExplorationTally(Tables& tables);

  void count(const std::string& scenario, EntryCounts::Count EntryCounts::*way, const List& list);
  // Of the scenarios that have explored.
  std::map<std::string, EntryCounts> all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, EntryCounts> counts_;
  SingleRecord record_;
};

}  // namespace freshet
