#include "engine/ranking/eligibility.h"

namespace freshet {

Eligibility::Eligibility(const Cells& cells, const RecommendSettings& settings)
    : cells_(cells), return_after_(cells.kind_count()), any_may_return_(!settings.repeat_after.empty()) {
  for (std::size_t kind = 0; kind < return_after_.size(); ++kind) {
    const auto found =
        settings.repeat_after.find(kind == kUntypedKind ? "untyped" : cells.kind_name(static_cast<FactKind>(kind)));
    if (found != settings.repeat_after.end()) return_after_[kind] = found->second;
  }
}

void Eligibility::reset(const Subject& subject, const ListFilter* filter) {
  history_ = subject.history;
  has_older_cells_ = history_ != nullptr && history_->older_count() > 0;
  seen_.assign(cells_.catalog().size(), subject.recent, &Cell::id);
  filter_ = filter;
  if (filter == nullptr) return;
  excluded_.reset(cells_.catalog().size());
  for (const std::string& name : filter->exclude) {
    if (const ItemId item = cells_.catalog().find(name); item != kNoId) excluded_.insert(item);
  }
}

void Eligibility::judge(std::span<const ItemId> items, std::uint8_t* verdicts) const {
  std::uint8_t* __restrict verdict = verdicts;
  if (filter_ != nullptr || any_may_return_ || has_older_cells_) {
    for (const ItemId item : items) *verdict++ = static_cast<std::uint8_t>(allows(item));
    return;
  }
  // The usual case, without a branch that the processor could not predict.
  const Catalog& catalog = cells_.catalog();
  for (const ItemId item : items)
    *verdict++ = static_cast<std::uint8_t>(catalog.eligible(item)) & static_cast<std::uint8_t>(!seen_.contains(item));
}

bool Eligibility::passes_filter(ItemId item) const {
  return !excluded_.contains(item) && (filter_->tag.empty() || cells_.catalog().has_tag(item, filter_->tag));
}

// Every live event of the cell must be of a type that lets its item return, and old enough.
bool Eligibility::may_return(ItemId item) const {
  if (history_ == nullptr) return false;
  history_->get_facts(item, history_->place_of(item), facts_);
  return std::ranges::all_of(facts_, [this](const Fact& fact) {
    const std::optional<Time> after = return_after_[fact.kind];
    return fact.kind == kDeleteKind || (after && static_cast<__int128>(fact.time) + *after <= cells_.clock().newest());
  });
}

}  // namespace freshet
