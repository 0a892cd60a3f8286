#include "engine/ranking/candidates.h"

namespace freshet {

void Candidates::reset(std::size_t catalog_size) {
  count_ = 0;
  listed_.reset(catalog_size);
}

void Candidates::make_room(std::size_t more) {
  if (items_.size() >= count_ + more) return;
  items_.resize(count_ + more);
  proposed_for_.resize(count_ + more);
}

// This avoids a branch, because the processor cannot predict whether an item is already listed.
void Candidates::add_if_new(ItemId item, Reason reason, bool wanted) {
  items_[count_] = item;
  proposed_for_[count_] = reason;
  count_ += static_cast<std::size_t>(listed_.insert(item)) & static_cast<std::size_t>(wanted);
}

std::size_t Candidates::propose(std::span<const ItemId> items, Reason reason) {
  if (allowed_.size() < items.size()) allowed_.resize(items.size());
  eligibility_.check_all(items, allowed_.data());
  make_room(items.size());
  std::size_t allowed = 0;
  for (std::size_t at = 0; at < items.size(); ++at) {
    add_if_new(items[at], reason, allowed_[at] != 0);
    allowed += allowed_[at];
  }
  return allowed;
}

void Candidates::propose_allowed(std::span<const ItemId> items, Reason reason) {
  make_room(items.size());
  for (const ItemId item : items) add_if_new(item, reason, true);
}

}  // namespace freshet
