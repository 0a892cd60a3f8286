#include "engine/models/exploration_tally.h"

#include <algorithm>

namespace freshet {

ExplorationTally::ExplorationTally(Tables& tables)
    : record_(tables, TableTag::kExplorationTally, [this](ByteWriter& out) {
        const std::scoped_lock lock(mutex_);
        for (const auto& [scenario, counts] : counts_) {
          out.put_all(scenario);
          out.put(counts);
        }
      }) {
  record_.load([this](ByteReader& in) {
    while (!in.done()) in.get(counts_[std::string(in.get_text())]);
  });
}

void ExplorationTally::count(const std::string& scenario, EntryCounts::Count EntryCounts::*way, const List& list) {
  const auto explore =
      static_cast<std::uint64_t>(std::ranges::count(list.entries, Reason::kExplore, &ListEntry::reason));
  const std::scoped_lock lock(mutex_);
  EntryCounts::Count& count = counts_[scenario].*way;
  count.entries += list.entries.size();
  count.explore += explore;
}

std::map<std::string, EntryCounts> ExplorationTally::all() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, EntryCounts> explored = counts_;
  std::erase_if(explored,
                [](const auto& each) { return each.second.served.explore + each.second.published.explore == 0; });
  return explored;
}

}  // namespace freshet
