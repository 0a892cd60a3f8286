#include "engine/ranking/subject.h"

namespace freshet {

std::span<const Fact> Subject::facts_of(const Cell& cell, Facts& scratch) const {
  if (unstored.empty() || cell.time < unstored.front().time)
    return history != nullptr ? history->facts_of(cell) : std::span(&cell, 1);
  scratch.clear();
  if (history != nullptr) history->get_facts(cell.id, history->place_of(cell.id), scratch);
  std::ranges::copy_if(unstored, std::back_inserter(scratch), [&cell](const Cell& each) { return each.id == cell.id; });
  return scratch;
}

std::vector<ItemId> ExtendedSubject::add(std::span<const std::string> items, const std::string& type) {
  std::vector<ItemId> known;
  if (items.empty()) return known;
  if (unstored_.empty()) recent_.assign(subject_.recent.begin(), subject_.recent.end());
  const Time now = std::max({cells_.clock().present(), recent_.empty() ? kNever : recent_.back().time, kNever + kDay});
  const FactKind kind = std::max(cells_.kind_of(type), kUntypedKind);
  for (const std::string& name : items) {
    const ItemId item = cells_.catalog().find(name);
    if (item == kNoId || !cells_.catalog().is_known(item)) continue;
    known.push_back(item);
    Cell cell{now, item, cells_.rules().weights[kind], kind};
    const std::optional<Cell> stored =
        subject_.history != nullptr ? subject_.history->cell(item, cells_.rules()) : std::nullopt;
    if (stored && stored->disliked()) continue;  // An event in a request does not override a stored dislike.
    unstored_.push_back(cell);
    if (stored && (stored->rated() || stored->value > cell.value))
      cell = {now, item, stored->value, stored->kind, stored->engagement};
    std::erase_if(recent_, [item](const Cell& each) { return each.id == item; });
    recent_.push_back(cell);
  }
  subject_.recent = recent_;
  subject_.unstored = unstored_;
  return known;
}

}  // namespace freshet
