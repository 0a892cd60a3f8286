#include "engine/models/neighbors/neighbors.h"

#include "engine/base/check.h"

namespace freshet {
namespace {

// Work is counted in pairs of cells. It depends only on the cells, so pacing and results are the same whatever is
// cached. The exception is when sweeps are running, since their timing depends on the clock anyway.
constexpr std::int64_t kWorkPerCell = 64, kWorkToPublish = 2048;
// A row with more cells than this can take ten milliseconds to recompute if its links must be read from the store.
constexpr std::int64_t kMostCellsOfAStep = 768;
// Less work than this is finished faster than readers could be let in and locked out again.
constexpr std::int64_t kWorkWorthReaders = 256 * kWorkPerCell;
constexpr std::size_t kLinksOfAStep = 512, kUpdatesBetweenReaders = 2048, kRowsPerTask = 16;
// These are the fixed costs of ranking a row and of clearing a dense row, measured in cells.
constexpr std::int64_t kFixedCellsOfARow = 8, kCellsToClearARow = 32;
// Scanning this many entries of a dense row costs as much as reading one link.
constexpr std::size_t kScannedPerLink = 128;
// The lowest score in a list seldom falls by more than 2% between two refreshes.
constexpr float kLikelyShareOfFloor = 0.98F;
// The reverse index accumulates outdated entries. It is rebuilt once it is this many times the size of the lists.
constexpr std::size_t kMostIndexGrowth = 3, kIndexSlack = 4096, kFewestRowsOfABulkRefresh = 64;
constexpr std::size_t kScoreUpdatesWorthKeeping = 1024, kPrefetchedEntries = 16;

// A list keeps spare entries beyond k, so that a few scores can fall without forcing a recomputation.
constexpr std::size_t capacity_for(std::size_t k) { return k + k / 4 + 3; }

}  // namespace

void Neighbors::Row::write(ByteWriter& out) const {
  out.put(sums);
  out.put(status);
  out.put(list.floor);
  out.put_all(list.entries);
}

void Neighbors::Row::read(ByteReader& in) {
  in.get(sums);
  in.get(status);
  in.get(list.floor);
  in.get_all(list.entries);
}

Neighbors::Neighbors(const NeighborSettings& settings, const Matrix& matrix, Tables& tables, Workers& workers,
                     Tags tags, bool discard_stored)
    : settings_(settings),
      matrix_(matrix),
      tables_(tables),
      workers_(workers),
      capacity_(capacity_for(settings.k)),
      rows_(tables, tags.rows),
      queue_record_(tables, tags.queue,
                    [this](ByteWriter& out) {
                      out.put(least_value_);
                      out.put(greatest_value_);
                      for (Id row : waiting_) out.put(row);
                    }),
      dense_(settings.similarity, matrix, workers),
      query_rankers_([this] { return std::make_unique<RowRanker>(settings_, matrix_, totals_); }) {
  while (rankers_.size() < workers.count()) rankers_.emplace_back(settings, matrix, totals_);
  rows_.open(discard_stored);
  // Assume that every list was published, so that one that is empty after the rebuild gets a tombstone.
  for (Id row = 0; discard_stored && row < rows_.size(); ++row) rows_.edit(row).status.in_topic = 1;
  grow();
  if (discard_stored) return;
  queue_record_.load([this](ByteReader& in) {
    in.get(least_value_);
    in.get(greatest_value_);
    while (!in.done()) enqueue(in.get<Id>());
  });
  for (Id row = 0; row < matrix.rows(); ++row) {
    totals_.set(row, rows_[row].sums, matrix);
    set_threshold(row, rows_[row].status.stale != 0 ? INFINITY : rows_[row].list.floor.score);
    entry_count_ += rows_[row].list.entries.size();
  }
}

void Neighbors::grow() {
  const std::size_t rows = matrix_.rows();
  if (rows == queued_.size()) return;
  rows_.grow(rows);
  totals_.grow(rows);
  thresholds_.resize(rows);
  queued_.resize(rows);
  reverse_index_.resize(rows);
}

void Neighbors::fit_dense_rows() {
  dense_.fit(static_cast<std::size_t>(spare_share_ * static_cast<double>(tables_.spare_bytes())));
}

Steps Neighbors::update_without_ranking(const Budget& budget) {
  const Budget flush_only = budget.flush_only();
  co_yield update(flush_only);
  due_.clear();
}

Steps Neighbors::update(const Budget& budget) {
  caches_sums_ = budget.caches_sums;
  grow();
  for (Id row : due_) mark_stale(row);
  net_changes();
  count_changes(budget.changed_part);
  fit_dense_rows();
  dense_.queue(changes_);
  changes_.clear();
  if (budget.ranks_all_rows) {
    widen_refresh();
  } else if (budget.learns) {
    if (!budget.ranks_large_rows) std::erase_if(due_, [this](Id row) { return takes_many_steps(row); });
    co_yield refresh(due_);
  }
  // A score update can leave a list too short, which makes it stale again. Refreshing such a list changes no score, so
  // this loop ends.
  while (budget.ranks_all_rows) {
    due_.clear();
    std::ranges::copy_if(waiting_, std::back_inserter(due_), [this](Id row) { return rows_[row].status.stale != 0; });
    if (due_.empty()) break;
    co_yield refresh(due_);
  }
  if (budget.learns) due_.clear();
  sort_unique(due_);
  dense_.apply_queued();
}

// If most rows are about to be ranked, ranking the rest too costs less than sending them score updates.
void Neighbors::widen_refresh() {
  if (2 * waiting_.size() < matrix_.rows()) return;
  std::int64_t balance = 0;
  for (Id row = 0; row < matrix_.rows(); ++row)
    balance += rows_[row].status.stale != 0 ? ranking_cost(row) : -ranking_cost(row);
  for (Id row = 0; balance > 0 && row < matrix_.rows(); ++row) {
    if (totals_.sums[row].n > 0) mark_stale(row);
  }
}

bool Neighbors::takes_many_steps(Id row) const { return rows_[row].status.stale != 0 && is_slow_to_compute(row); }

bool Neighbors::is_slow_to_compute(Id row) const {
  // With very many rows, scanning a dense row is slow too, so the limit for recomputing a row rises with their number.
  const std::int64_t most = std::max(kMostCellsOfAStep, static_cast<std::int64_t>(matrix_.rows() / kScannedPerLink));
  return is_swept_ && totals_.sums[row].n > most && dense_.find(row) == nullptr;
}

// Cancels changes that undo each other, such as those of a repeated view, which removes a cell and adds it again.
void Neighbors::net_changes() {
  const auto key = [](const LinkChange& change) { return sort_key(change.link, change.row, change.value); };
  sort_by(changes_, key);
  std::size_t kept = 0;
  for (const LinkChange& change : changes_) {
    if (kept > 0 && key(changes_[kept - 1]) == key(change)) {
      if ((changes_[kept - 1].sign += change.sign) == 0) --kept;
    } else {
      changes_[kept++] = change;
    }
  }
  changes_.resize(kept);
}

void Neighbors::count_changes(std::int64_t changed_part) {
  const Hundredths old_range = greatest_value_ - least_value_;
  for (const LinkChange& change : changes_) {
    least_value_ = std::min(least_value_, change.value);
    greatest_value_ = std::max(greatest_value_, change.value);
    mark_stale(change.row);
    Row& row = rows_.edit(change.row);
    row.sums.add(change.value, change.sign);
    ++row.status.changes;
  }
  if (greatest_value_ - least_value_ != old_range) dense_.drop_all_narrow();
  marks_.reset(matrix_.rows());
  for (const LinkChange& change : changes_) {
    if (!marks_.insert(change.row)) continue;
    const Row& row = rows_[change.row];
    FRESHET_CHECK(row.sums.n >= 0 && row.sums.squares >= 0);
    totals_.set(change.row, row.sums, matrix_);
    if (row.status.changes * changed_part >= row.sums.n) due_.push_back(change.row);
    if (!fits_narrow(change.row)) dense_.drop_narrow(change.row);
  }
}

// Returns whether the row's sums fit in 32 bits. A sum has at most one term for each of the row's cells, and a term is
// at most the square of the range of values, which includes 0.
bool Neighbors::fits_narrow(Id row) const {
  const std::int64_t range =
      settings_.similarity == Similarity::kJaccard ? 1 : std::max(greatest_value_ - least_value_, 1);
  return totals_.sums[row].n <= INT32_MAX / (range * range);
}

void Neighbors::set_threshold(Id row, float threshold) {
  stale_rows_ +=
      static_cast<std::size_t>(threshold == INFINITY) - static_cast<std::size_t>(thresholds_[row] == INFINITY);
  thresholds_[row] = threshold;
}

std::int64_t Neighbors::ranking_cost(Id row) const { return kWorkPerCell * (totals_.sums[row].n + kFixedCellsOfARow); }

std::int64_t Neighbors::refresh_cost(Id row) const { return rows_[row].status.stale != 0 ? ranking_cost(row) : 0; }

void Neighbors::enqueue(Id row) {
  if (std::exchange(queued_[row], 1) == 0) waiting_.push_back(row);
}

void Neighbors::mark_stale(Id row) {
  if (thresholds_[row] == INFINITY) return;
  rows_.edit(row).status.stale = 1;
  set_threshold(row, INFINITY);
  enqueue(row);
}

Steps Neighbors::refresh_waiting(std::size_t& next, std::size_t end, std::int64_t work) {
  std::vector<Id> stale;
  Id large = dense_.growing();
  for (; large == kNoId && next < std::min(end, waiting_.size()) && work > 0; ++next) {
    const Id row = waiting_[next];
    if (takes_many_steps(row)) {
      if (stale.empty()) large = row;
      break;
    }
    work -= refresh_cost(row);
    if (rows_[row].status.stale != 0) stale.push_back(row);
  }
  if (large != kNoId) co_yield continue_dense_row(large);
  if (large != kNoId && dense_.growing() == kNoId) {
    if (rows_[large].status.stale != 0) stale.push_back(large);
    // Move past the row. Otherwise a row that does not fit in the cache would be built again at its next change.
    if (next < waiting_.size() && waiting_[next] == large) ++next;
  }
  co_yield refresh(stale);
  if (next >= waiting_.size()) next = end;
}

// Builds the next part of a dense row. Readers ignore an incomplete row, so they can run meanwhile.
Steps Neighbors::continue_dense_row(Id row) {
  co_yield Pause::kShutOutReaders;
  dense_.make_growing(row, totals_.sums[row].n, fits_narrow(row));
  co_yield Pause::kAdmitReaders;
  if (!dense_.grow(kLinksOfAStep)) co_return;
  co_yield Pause::kShutOutReaders;
  dense_.end_growing();
}

Steps Neighbors::warm_up(std::size_t link_size) {
  if (!cold_) {
    cold_.emplace();
    for (Id row = 0; row < matrix_.rows(); ++row) {
      if (is_worth_holding(totals_.sums[row].n * link_size)) cold_->push_back(row);
    }
    sort_by(*cold_, [this](Id row) { return totals_.sums[row].n; });
  }
  co_yield Pause::kShutOutReaders;
  fit_dense_rows();
  for (std::size_t links = 0; links < kLinksOfAStep && !is_warm();) {
    Id row = dense_.growing();
    if (row == kNoId) {
      row = cold_->back();
      cold_->pop_back();
      if (dense_.find(row) != nullptr || totals_.sums[row].n == 0) continue;
      if (!dense_.wants(totals_.sums[row].n)) co_return cold_->clear();
    }
    co_yield continue_dense_row(row);
    links += totals_.sums[row].n + kCellsToClearARow;
  }
}

Steps Neighbors::take_waiting(std::size_t most, std::int64_t& work, bool ranks_large_rows, Taken& taken) {
  std::vector<Id> rows, stale;
  while (!waiting_.empty() && rows.size() < most && work > 0) {
    const Id row = waiting_.front();
    if (!ranks_large_rows && takes_many_steps(row)) {
      work = 0;
      break;
    }
    waiting_.pop_front();
    work -= refresh_cost(row) + kWorkToPublish;
    rows.push_back(row);
  }
  do {
    stale.clear();
    std::ranges::copy_if(rows, std::back_inserter(stale), [this](Id row) { return rows_[row].status.stale != 0; });
    co_yield refresh(stale);
  } while (!stale.empty());
  for (Id row : rows) queued_[row] = 0;
  taken.rows = rows.size();
  std::erase_if(rows, [this](Id row) { return !mark_published(row); });
  taken.to_publish = std::move(rows);
}

Steps Neighbors::take(Id row) {
  std::vector<Id> only(1, row);
  if (rows_[row].status.stale != 0) co_yield refresh(only);
  rows_.edit(row).status.unpublished = 1;
  mark_published(row);
}

// Returns whether a list or a tombstone must be published for the row.
bool Neighbors::mark_published(Id row) {
  if (rows_[row].status.unpublished == 0) return false;
  Row::Status& status = rows_.edit(row).status;
  const bool exists = !top(row).empty(), needed = exists || (status.in_topic != 0 && !matrix_.name(row).empty());
  status.unpublished = 0;
  status.in_topic = static_cast<std::uint32_t>(exists);
  return needed;
}

void Neighbors::republish_all() {
  for (Id row = 0; row < matrix_.rows(); ++row) {
    if (rows_[row].empty()) continue;
    rows_.edit(row).status.unpublished = 1;
    enqueue(row);
  }
}

std::size_t Neighbors::resident_bytes() const {
  // A row's threshold, marks, queue entry and score update, plus allocator overhead.
  constexpr std::size_t kBytesPerRow = 112;
  std::size_t bytes = heap_bytes(totals_.sums) + heap_bytes(reverse_index_) + reverse_index_room_ * sizeof(Id) +
                      reverse_index_.size() * kBytesPerRow;
  for (const RowRanker& ranker : rankers_) bytes += ranker.scratch_bytes();
  return bytes;
}

Steps Neighbors::refresh(std::vector<Id>& rows) {
  if (rows.empty()) co_return;
  co_yield Pause::kShutOutReaders;
  sort_unique(rows);
  // Only lists that are not stale receive score updates. If few such lists are left, it is cheaper to index just those
  // than to maintain the whole reverse index.
  const bool bulk = rows.size() > kFewestRowsOfABulkRefresh && 2 * rows.size() > matrix_.rows();
  if (bulk || !reverse_index_complete_ || reverse_index_room_ > kMostIndexGrowth * entry_count_ + kIndexSlack)
    build_reverse_index(!bulk);
  // Working in groups bounds the memory for the results, and for the users that are read between two trims.
  constexpr std::size_t kGroup = 256;
  for (std::size_t first = 0; first < rows.size(); first += kGroup) {
    co_yield refresh_group(std::span(rows).subspan(first, std::min(kGroup, rows.size() - first)));
    co_yield Pause::kTrim;
    fit_dense_rows();
  }
  // The rows stay stale until all groups are done. Otherwise later groups would send needless score updates to the
  // lists of earlier groups.
  for (Id row : rows) {
    Row& refreshed = rows_.edit(row);
    refreshed.status.stale = refreshed.status.changes = 0;
    set_threshold(row, refreshed.list.floor.score);
  }
}

void Neighbors::rank_group(std::span<const Id> rows) {
  if (results_.size() < rows.size()) results_.resize(rows.size());
  new_dense_.resize(results_.size());
  const Workers::Task rank = [&](std::size_t at, std::size_t worker) {
    const Id row = rows[at];
    RowRanker& ranker = rankers_[worker];
    const DenseSums* dense = dense_.bring_up_to_date(row);
    ranker.rank({row, capacity_, dense, kLikelyShareOfFloor * rows_[row].list.floor.score, nullptr, thresholds_.data(),
                 reverse_index_[row], fits_narrow(row),
                 (at + 1) % kRowsPerTask > 0 && at + 1 < rows.size() ? dense_.bytes_of(rows[at + 1])
                                                                     : std::span<const std::byte>()},
                results_[at]);
    if (caches_sums_ && dense == nullptr && is_worth_holding(ranker.pairs_visited()) &&
        dense_.wants(totals_.sums[row].n)) {
      new_dense_[at] = ranker.copy_sums();
    }
  };
  workers_.for_each(rows.size(), kRowsPerTask, rank);
}

Steps Neighbors::refresh_group(std::span<const Id> rows) {
  std::int64_t work = 0;
  for (const Id row : rows) work += ranking_cost(row);
  if (work >= kWorkWorthReaders) co_yield Pause::kAdmitReaders;
  rank_group(rows);
  if (work >= kWorkWorthReaders) co_yield Pause::kShutOutReaders;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    adopt(rows[at], results_[at]);
    std::span<const Neighbor> unsent = results_[at].score_updates;
    prune_reverse_index(rows[at], unsent);
    for (; unsent.size() > kUpdatesBetweenReaders; unsent = unsent.subspan(kUpdatesBetweenReaders)) {
      send_score_updates(rows[at], unsent.first(kUpdatesBetweenReaders));
      co_yield Pause::kAdmitReaders;
      co_yield Pause::kShutOutReaders;
    }
    send_score_updates(rows[at], unsent);
    // Free large buffers, except the first. A large row is refreshed alone, and allocating its buffer each time would
    // cost more than ranking it.
    if (at > 0 && results_[at].score_updates.capacity() > kScoreUpdatesWorthKeeping)
      results_[at].score_updates = std::vector<Neighbor>();
    if (new_dense_[at]) dense_.keep(rows[at], totals_.sums[rows[at]].n, *std::exchange(new_dense_[at], std::nullopt));
  }
}

void Neighbors::adopt(Id row, const RankResult& result) {
  Row& own = rows_.edit(row);
  if (!std::ranges::equal(top(row), std::span(result.best).first(std::min(settings_.k, result.best.size()))))
    own.status.unpublished = 1;
  if (reverse_index_complete_) {
    marks_.reset(matrix_.rows());
    for (const Neighbor& old : own.list.entries) marks_.insert(old.id);
    for (const Neighbor& neighbor : result.best) {
      if (!marks_.contains(neighbor.id)) add_to_reverse_index(neighbor.id, row);
    }
  }
  entry_count_ += result.best.size() - own.list.entries.size();
  own.list.fill(result.best, capacity_);
}

void Neighbors::prune_reverse_index(Id row, std::span<const Neighbor> score_updates) {
  // Remove duplicates from the reverse index, and the lists that are about to be updated. `update_score` adds back
  // those that still contain the row.
  marks_.reset(matrix_.rows());
  for (const Neighbor& update : score_updates) marks_.insert(update.id);
  std::erase_if(reverse_index_[row], [this](Id listing_row) { return !marks_.insert(listing_row); });
}

void Neighbors::send_score_updates(Id row, std::span<const Neighbor> score_updates) {
  for (std::size_t at = 0; at < score_updates.size(); ++at) {
    prefetch_row(score_updates[std::min(at + kLookAhead, score_updates.size() - 1)].id);
    // A row that is in many lists is usually near their top, so only the first entries are prefetched.
    prefetch_all(top(score_updates[std::min(at + kLookAhead / 2, score_updates.size() - 1)].id, kPrefetchedEntries));
    update_score(score_updates[at].id, {row, score_updates[at].score, score_updates[at].support});
  }
}

void Neighbors::update_score(Id row, const Neighbor& entry) {
  Row& own = rows_.edit(row);
  entry_count_ -= own.list.entries.size();
  const auto outcome = own.list.update_score(entry, capacity_, std::bind_front(&Matrix::better, &matrix_));
  entry_count_ += own.list.entries.size();
  if (outcome.held) add_to_reverse_index(entry.id, row);
  if (outcome.first_changed < settings_.k) {
    own.status.unpublished = 1;
    enqueue(row);
  }
  if (!own.list.has_best(settings_.k)) mark_stale(row);
  if (own.status.stale == 0) thresholds_[row] = own.list.floor.score;
}

void Neighbors::forget(Id row) {
  FRESHET_CHECK(rows_[row].sums.n == 0 && changes_.empty());
  complete_reverse_index();
  const std::vector<Id> listing_rows = std::exchange(reverse_index_[row], {});
  reverse_index_room_ -= listing_rows.capacity();
  for (const Id listing_row : listing_rows) {
    if (std::ranges::count(rows_[listing_row].list.entries, row, &Neighbor::id) > 0) update_score(listing_row, {row});
  }
  dense_.drop(row);
  set_threshold(row, 0);
  entry_count_ -= rows_[row].list.entries.size();
  rows_.edit(row) = Row();
}

void Neighbors::add_to_reverse_index(Id row, Id listing_row) {
  std::vector<Id>& listing_rows = reverse_index_[row];
  reverse_index_room_ -= listing_rows.capacity();
  reserve_one_more(listing_rows);
  listing_rows.push_back(listing_row);
  reverse_index_room_ += listing_rows.capacity();
}

void Neighbors::complete_reverse_index() {
  if (!reverse_index_complete_) build_reverse_index(true);
}

void Neighbors::build_reverse_index(bool with_stale) {
  for (std::vector<Id>& listing_rows : reverse_index_) listing_rows = std::vector<Id>();
  reverse_index_room_ = 0;
  reverse_index_complete_ = with_stale;
  for (Id row = 0; row < reverse_index_.size(); ++row) {
    if (!with_stale && rows_[row].status.stale != 0) continue;
    for (const Neighbor& neighbor : rows_[row].list.entries) add_to_reverse_index(neighbor.id, row);
  }
}

std::vector<Neighbor> Neighbors::compute(Id row, std::size_t count, const std::function<bool(Id)>& accept) const {
  RankResult result;
  query_rankers_.borrow()->rank({row, count, dense_.find(row), 0, accept ? &accept : nullptr}, result);
  return std::move(result.best);
}

std::vector<Neighbor> Neighbors::look_up(Id row, std::size_t count, const std::function<bool(Id)>& accept) const {
  if (is_exact() || is_slow_to_compute(row)) {
    std::vector<Neighbor> kept;
    for (const Neighbor& neighbor : top(row)) {
      if (kept.size() < count && matrix_.eligible(neighbor.id) && accept(neighbor.id)) kept.push_back(neighbor);
    }
    // A list that is not full contains every neighbour that the row had at its last refresh.
    if (kept.size() == count || (top(row).size() < settings_.k && thresholds_[row] != INFINITY)) return kept;
  }
  return compute(row, count, accept);
}

}  // namespace freshet
