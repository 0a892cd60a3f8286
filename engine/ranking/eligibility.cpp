#include "engine/ranking/eligibility.h"

namespace freshet {

Eligibility::Eligibility(const Cells& cells, const RecommendSettings& settings)
    : cells_(cells), return_after_(cells.kind_count()), any_may_return_(!settings.repeat_after.empty()) {
  for (const auto& [type, span] : settings.repeat_after) {
    const std::string name = cells.types().canonical(type).value_or(type);
    for (std::size_t kind = 0; kind < return_after_.size(); ++kind) {
      const bool is_meant = name == (kind == kUntypedKind ? "untyped" : cells.kind_name(static_cast<FactKind>(kind)));
      // A type's own name wins over a synonym.
      if (is_meant && (type == name || !return_after_[kind])) return_after_[kind] = span;
    }
  }
}

void Eligibility::reset(const Subject& subject, bool allows_seen, bool joins_variants) {
  joins_variants_ = joins_variants && cells_.catalog().has_variants();
  hidden_products_.clear();
  allows_seen_ = allows_seen;
  is_restricted_ = false;
  older_ = subject.history != nullptr && subject.history->older_count() > 0 ? subject.history : nullptr;
  if (!may_allow_seen() && !joins_variants_) return hidden_.assign(cells_.catalog().size(), subject.recent, &Cell::id);
  hidden_.reset(cells_.catalog().size());
  for (const Cell& cell : subject.recent) {
    if (cell.disliked() || !may_allow_seen() || (!allows_seen && !may_return(subject.facts_of(cell, facts_))))
      exclude_product(cell.id);
  }
}

void Eligibility::exclude_product(ItemId item) {
  exclude(item);
  if (joins_variants_) hidden_products_.insert(cells_.catalog().product_of(item));
}

void Eligibility::exclude_product(std::string_view item) {
  if (joins_variants_) hidden_products_.insert(cells_.catalog().product_of(item));
}

void Eligibility::restrict_to(const ItemSet& items) {
  if (std::exchange(is_restricted_, true)) {
    within_.intersect(items);
  } else {
    within_ = items;
  }
}

void Eligibility::exclude_all(const PostingList& items) {
  if (!std::exchange(is_restricted_, true)) {
    within_.reset(cells_.catalog().size());
    within_.invert();
  }
  for (const ItemId item : items) within_.erase(item);
}

void Eligibility::check_all(std::span<const ItemId> items, std::uint8_t* verdicts) const {
  std::uint8_t* __restrict verdict = verdicts;
  if (is_restricted_ || joins_variants_) {
    for (const ItemId item : items) *verdict++ = static_cast<std::uint8_t>(allows(item));
    return;
  }
  // This is the usual case, so it avoids unpredictable branches.
  const Catalog& catalog = cells_.catalog();
  for (const ItemId item : items)
    *verdict++ = static_cast<std::uint8_t>(catalog.eligible(item)) & static_cast<std::uint8_t>(!hidden_.contains(item));
  for (std::size_t at = 0; older_ != nullptr && at < items.size(); ++at)
    verdicts[at] &= static_cast<std::uint8_t>(!hides_older(items[at]));
}

// A seen item may be recommended again only if each of its live events is of a type in `repeat_after`, and old enough.
bool Eligibility::may_return(std::span<const Fact> facts) const {
  return std::ranges::all_of(facts, [this](const Fact& fact) {
    const std::optional<Time> after = return_after_[fact.kind];
    return after && (*after == 0 || fact.time <= earlier_by(*after, cells_.clock().newest()));
  });
}

bool Eligibility::hides_older(ItemId item) const {
  if (!older_->has_older(item)) return false;
  if (!may_allow_seen()) return true;
  const Cell cell(0, item);
  const std::span<const Fact> facts = older_->facts_of(cell);
  return cell_of(facts, cells_.rules())->disliked() || (!allows_seen_ && !may_return(facts));
}

}  // namespace freshet
