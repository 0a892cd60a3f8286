#include "engine/models/recent/arrivals.h"

#include <algorithm>

namespace freshet {

void Arrivals::apply(const Delta& delta) {
  constexpr std::size_t kMostItems = 100;  // This is more than any widget shows.
  // A rebuild replays the cells in their stored order, which says nothing about their arrival.
  for (const SequenceChange& step : delta.is_rebuild ? std::span<const SequenceChange>() : delta.steps) {
    const Cell& cell = delta.sequences[step.at];
    const bool shares_its_time = (step.at > step.first && delta.sequences[step.at - 1].time == cell.time) ||
                                 (step.at + 1 < step.end && delta.sequences[step.at + 1].time == cell.time);
    if (step.sign < 0 || !shares_its_time) continue;
    std::vector<ItemId>& items = items_.edit(step.user).values;
    std::erase(items, cell.id);
    if (items.size() == kMostItems) items.erase(items.begin());
    items.push_back(cell.id);
  }
  // When a cell is removed, no trace of it may remain here.
  for (const CellChange& change : delta.cells) {
    if (!change.after && std::ranges::count(items_.get(change.user).values, change.item) > 0)
      std::erase(items_.edit(change.user).values, change.item);
  }
}

}  // namespace freshet
