// Rows that belong to other shards.
#include "engine/neighbors/neighbors.h"

namespace freshet {

// A user without cells has no name here, and counts as owned until the name is back.
bool Neighbors::belongs_elsewhere(Id row) const {
  const std::string_view name = matrix_.name(row);
  return !name.empty() && !ownership_->owns(name);
}

void Neighbors::own(const Ownership& ownership) {
  ownership_ = &ownership;
  grow();
  for (Id row = 0; row < matrix_.rows(); ++row) {
    const bool foreign = belongs_elsewhere(row);
    if (foreign != is_foreign(row)) foreign ? give_up(row) : take_over(row);
  }
  holders_complete_ = false;
  shorten_queue();
}

// The list stays, as a copy, until its new owner sends another.
void Neighbors::give_up(Id row) {
  Row& lost = rows_.edit(row);
  lost.status.foreign = 1;
  lost.status.unpublished = lost.status.in_topic = 0;
  bars_[row] = INFINITY;
  if (dense_.find(row) != nullptr) dense_.drop(row);
}

void Neighbors::take_over(Id row) {
  Row& gained = rows_.edit(row);
  gained.status.foreign = 0;
  gained.status.stale = gained.status.unpublished = 1;
  gained.list.floor = {};
  bars_[row] = INFINITY;
  enqueue(row);
}

// A new row is owned until it is first asked about.
bool Neighbors::settle_if_foreign(Id row) {
  if (!is_foreign(row) && belongs_elsewhere(row)) give_up(row);
  return is_foreign(row);
}

void Neighbors::owe_offers(Id row) {
  if (ownership_->owned.empty() || rows_[row].status.stale != 0) return;
  rows_.edit(row).status.stale = 1;
  enqueue(row);
}

void Neighbors::borrow(Id row, std::vector<Neighbor> list) {
  if (ownership_ == nullptr || !settle_if_foreign(row)) return;
  std::vector<Neighbor>& entries = rows_.edit(row).list.entries;
  entry_count_ += list.size() - entries.size();
  for (const Neighbor& neighbor : list) {
    if (std::ranges::count(entries, neighbor.id, &Neighbor::id) == 0) add_holder(neighbor.id, row);
  }
  entries = std::move(list);
}

// A list that is ranked anew needs no offers. So a sweep costs at most twice as much as ranking all owned rows.
void Neighbors::shorten_queue() {
  if (ownership_ == nullptr) return;
  std::int64_t of_offers = 0, of_owned = 0;
  for (Id row : waiting_) of_offers += is_foreign(row) ? refresh_cost(row) : 0;
  if (of_offers == 0 && !ownership_->owned.empty()) return;
  const auto is_fresh = [this](Id row) { return bars_[row] != INFINITY && totals_.sums[row].n > 0; };
  for (Id row = 0; row < matrix_.rows() && of_owned <= of_offers; ++row) {
    if (is_fresh(row)) of_owned += dense_.find(row) != nullptr ? matrix_.rows() / 4 : ranking_cost(row);
  }
  if (of_owned > of_offers) return;
  for (Id row = 0; row < matrix_.rows(); ++row) {
    if (is_fresh(row)) mark_stale(row);
  }
  std::erase_if(waiting_, [this](Id row) {
    if (!is_foreign(row)) return false;
    queued_[row] = rows_.edit(row).status.stale = 0;
    return true;
  });
}

}  // namespace freshet
