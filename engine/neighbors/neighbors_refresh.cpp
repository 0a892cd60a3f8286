// Recomputing lists, and passing the new scores on to the other lists.
#include "engine/neighbors/neighbors.h"

namespace freshet {

void Neighbors::refresh(std::vector<Id>& rows) {
  if (rows.empty()) return;
  sort_unique(rows);
  // Only lists that are not stale take offers. Where those are few, listing them anew beats keeping the index whole.
  const bool bulk = rows.size() > 64 && 2 * rows.size() > matrix_.rows();
  if (bulk || !holders_complete_ || holder_room_ > 3 * entry_count_ + 4096) index_holders(!bulk);
  // Bounds the memory of the results, and of the users that are read between two trims.
  constexpr std::size_t kGroup = 256;
  for (std::size_t first = 0; first < rows.size(); first += kGroup) {
    refresh_group(std::span(rows).subspan(first, std::min(kGroup, rows.size() - first)));
    tables_.trim();
    dense_.fit(static_cast<std::size_t>(spare_share_ * static_cast<double>(tables_.spare_bytes())));
  }
  // Only now, or the later groups would make offers that the earlier ones have no need of.
  for (Id row : rows) {
    Row& refreshed = rows_.edit(row);
    refreshed.status.stale = refreshed.status.changes = 0;
    if (!is_foreign(row)) bars_[row] = refreshed.list.floor.score;
  }
}

void Neighbors::refresh_group(std::span<const Id> rows) {
  if (results_.size() < rows.size()) results_.resize(rows.size());
  new_dense_.resize(results_.size());
  workers_.for_each(rows.size(), 4, [&](std::size_t at, std::size_t worker) {
    const Id row = rows[at];
    RowRanker& ranker = rankers_[worker];
    if (is_foreign(row))
      return ranker.rank({row, 0, nullptr, INFINITY, nullptr, bars_.data(), holders_[row], fits_narrow(row)},
                         results_[at]);
    const DenseSums* dense = dense_.bring_up_to_date(row);
    ranker.rank({row, capacity_, dense, 0.98F * rows_[row].list.floor.score, nullptr, bars_.data(), holders_[row],
                 fits_narrow(row)},
                results_[at]);
    if (dense == nullptr && 2 * ranker.pairs_visited() >= matrix_.rows() && dense_.wants(totals_.sums[row].n)) {
      new_dense_[at] = ranker.copy_sums();
    }
  });
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (!is_foreign(rows[at])) adopt(rows[at], results_[at]);
    pass_on(rows[at], results_[at].offers);
    if (results_[at].offers.capacity() > 1024) results_[at].offers = std::vector<Neighbor>();
    if (new_dense_[at]) dense_.keep(rows[at], totals_.sums[rows[at]].n, *std::exchange(new_dense_[at], std::nullopt));
  }
}

void Neighbors::adopt(Id row, const RankResult& result) {
  Row& own = rows_.edit(row);
  if (!std::ranges::equal(top(row), std::span(result.best).first(std::min(settings_.k, result.best.size())))) {
    own.status.unpublished = 1;
    if (changed_) changed_(row);
  }
  if (holders_complete_) {
    marks_.reset(matrix_.rows());
    for (const Neighbor& old : own.list.entries) marks_.insert(old.id);
    for (const Neighbor& neighbor : result.best) {
      if (!marks_.contains(neighbor.id)) add_holder(neighbor.id, row);
    }
  }
  entry_count_ += result.best.size() - own.list.entries.size();
  own.list.fill(result.best, capacity_);
}

void Neighbors::pass_on(Id row, std::span<const Neighbor> offers) {
  // Every other holder has an offer, which shows whether it still is one.
  marks_.reset(matrix_.rows());
  for (const Neighbor& offer : offers) marks_.insert(offer.id);
  std::erase_if(holders_[row], [this](Id holder) { return !marks_.insert(holder); });
  for (const Neighbor& other : offers) prefetch_row(other.id);
  for (const Neighbor& other : offers) offer(other.id, {row, other.score, other.support});
}

void Neighbors::offer(Id row, const Neighbor& entry) {
  Row& own = rows_.edit(row);
  entry_count_ -= own.list.entries.size();
  const auto outcome = own.list.offer(entry, capacity_, std::bind_front(&Matrix::better, &matrix_));
  entry_count_ += own.list.entries.size();
  if (is_foreign(row)) return;
  if (outcome.held) add_holder(entry.id, row);
  if (outcome.first_changed < settings_.k) {
    own.status.unpublished = 1;
    enqueue(row);
    if (changed_) changed_(row);
  }
  if (!own.list.has_best(settings_.k)) mark_stale(row);
  if (own.status.stale == 0) bars_[row] = own.list.floor.score;
}

bool Neighbors::forget(Id row) {
  if (!holders_complete_) index_holders(true);
  const std::vector<Id> holders = std::exchange(holders_[row], {});
  holder_room_ -= holders.capacity();
  for (const Id holder : holders) {
    if (std::ranges::count(rows_[holder].list.entries, row, &Neighbor::id) > 0) offer(holder, {row});
  }
  if (dense_.find(row) != nullptr) dense_.drop(row);
  bars_[row] = 0;
  entry_count_ -= rows_[row].list.entries.size();
  return std::exchange(rows_.edit(row), Row()).status.in_topic != 0;
}

void Neighbors::add_holder(Id row, Id holder) {
  std::vector<Id>& holders = holders_[row];
  holder_room_ -= holders.capacity();
  reserve_one_more(holders);
  holders.push_back(holder);
  holder_room_ += holders.capacity();
}

void Neighbors::index_holders(bool with_stale) {
  for (std::vector<Id>& holders : holders_) holders = std::vector<Id>();
  holder_room_ = 0;
  holders_complete_ = with_stale;
  for (Id row = 0; row < holders_.size(); ++row) {
    if (!with_stale && (rows_[row].status.stale != 0 || is_foreign(row))) continue;
    for (const Neighbor& neighbor : rows_[row].list.entries) add_holder(neighbor.id, row);
  }
}

std::vector<Neighbor> Neighbors::compute(Id row, std::size_t count, const std::function<bool(Id)>& accept) {
  RankResult result;
  rankers_.front().rank({row, count, dense_.find(row), 0, accept ? &accept : nullptr}, result);
  return std::move(result.best);
}

}  // namespace freshet
