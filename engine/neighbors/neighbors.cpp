// Taking in changes, and the queue of waiting rows. neighbors_refresh.cpp recomputes the lists.
#include "engine/neighbors/neighbors.h"

namespace freshet {
namespace {

// Work is counted in pairs of cells. It is a function of the cells alone, so that pacing, and with it every result,
// is the same whatever is cached.
constexpr std::int64_t kWorkPerCell = 64, kWorkToPublish = 2048;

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
      capacity_(settings.k + settings.k / 4 + 3),
      rows_(tables, tags.rows),
      queue_record_(tables, tags.queue,
                    [this](ByteWriter& out) {
                      out.put(least_value_);
                      out.put(greatest_value_);
                      for (Id row : waiting_) out.put(row);
                    }),
      dense_(settings.similarity, matrix, workers) {
  while (rankers_.size() < workers.count()) rankers_.emplace_back(settings, matrix, totals_);
  rows_.open(discard_stored);
  // A list that the rebuild leaves empty is owed a tombstone.
  for (Id row = 0; discard_stored && row < rows_.size(); ++row) rows_.edit(row).status.in_topic = 1;
  grow();
  if (discard_stored) return;
  queue_record_.load([this](ByteReader& in) {
    in.get(least_value_);
    in.get(greatest_value_);
    while (!in.done()) enqueue(in.get<Id>());
  });
  for (Id row = 0; row < matrix.rows(); ++row) {
    totals_.set(row, rows_[row].sums);
    bars_[row] = rows_[row].status.stale != 0 ? INFINITY : rows_[row].list.floor.score;
    entry_count_ += rows_[row].list.entries.size();
    if (is_foreign(row)) take_over(row);
  }
}

void Neighbors::grow() {
  const std::size_t rows = matrix_.rows();
  rows_.grow(rows);
  totals_.grow(rows);
  bars_.resize(rows);
  queued_.resize(rows);
  holders_.resize(rows);
}

void Neighbors::update(Refresh refresh_which) {
  grow();
  for (Id row : due_) mark_stale(row);
  net_changes();
  // In a backlog, the rows change again at once.
  count_changes(refresh_which == Refresh::kDue ? 16 : 2);
  dense_.fit(static_cast<std::size_t>(spare_share_ * static_cast<double>(tables_.spare_bytes())));
  dense_.queue(changes_);
  changes_.clear();
  if (refresh_which == Refresh::kDue || refresh_which == Refresh::kDueInBacklog) refresh(due_);
  // An offer can leave a list too short, and so stale again; refreshing that one changes no score.
  while (refresh_which == Refresh::kAll) {
    due_.clear();
    std::ranges::copy_if(waiting_, std::back_inserter(due_), [this](Id row) { return rows_[row].status.stale != 0; });
    if (due_.empty()) break;
    refresh(due_);
  }
  if (refresh_which != Refresh::kDueLater) due_.clear();
  sort_unique(due_);
  dense_.apply_queued();
}

// Cancels what undoes itself, such as a repeated view that only moves a cell.
void Neighbors::net_changes() {
  const auto key = [](const LinkChange& change) {
    return std::pair(std::uint64_t{change.link} << 32 | change.row, change.value);
  };
  std::ranges::sort(changes_, {}, key);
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

void Neighbors::count_changes(std::int64_t due_share) {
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
    totals_.set(change.row, row.sums);
    if (row.status.changes * due_share >= row.sums.n && row.status.foreign == 0) due_.push_back(change.row);
    if (!fits_narrow(change.row)) dense_.drop_narrow(change.row);
  }
}

// A sum has at most one term for each of the row's cells, and the range of values, which includes 0, bounds a term.
bool Neighbors::fits_narrow(Id row) const {
  const std::int64_t range =
      settings_.similarity == Similarity::kJaccard ? 1 : std::max(greatest_value_ - least_value_, 1);
  return totals_.sums[row].n <= INT32_MAX / (range * range);
}

std::int64_t Neighbors::ranking_cost(Id row) const { return kWorkPerCell * (totals_.sums[row].n + 8); }

std::int64_t Neighbors::refresh_cost(Id row) const { return rows_[row].status.stale != 0 ? ranking_cost(row) : 0; }

void Neighbors::enqueue(Id row) {
  if (std::exchange(queued_[row], 1) == 0) waiting_.push_back(row);
}

void Neighbors::mark_stale(Id row) {
  if (ownership_ != nullptr && settle_if_foreign(row)) return owe_offers(row);
  if (bars_[row] == INFINITY) return;
  rows_.edit(row).status.stale = 1;
  bars_[row] = INFINITY;
  enqueue(row);
}

std::size_t Neighbors::refresh_waiting(std::size_t first, std::size_t end, std::int64_t work) {
  std::vector<Id> stale;
  for (; first < std::min(end, waiting_.size()) && work > 0; ++first) {
    work -= refresh_cost(waiting_[first]);
    if (rows_[waiting_[first]].status.stale != 0) stale.push_back(waiting_[first]);
  }
  refresh(stale);
  return first < waiting_.size() ? first : end;
}

Neighbors::Taken Neighbors::take_waiting(std::size_t most, std::int64_t& work, bool own_only) {
  std::vector<Id> taken, stale;
  while (!waiting_.empty() && taken.size() < most && work > 0) {
    const Id row = waiting_.front();
    waiting_.pop_front();
    // A row that is passed over pays too, or the owned ones would come round more often than outside a cluster.
    work -= refresh_cost(row) + kWorkToPublish;
    if (own_only && is_foreign(row)) {
      waiting_.push_back(row);
    } else {
      taken.push_back(row);
    }
  }
  do {
    stale.clear();
    std::ranges::copy_if(taken, std::back_inserter(stale), [this](Id row) { return rows_[row].status.stale != 0; });
    refresh(stale);
  } while (!stale.empty());
  for (Id row : taken) queued_[row] = 0;
  const std::size_t rows = taken.size();
  std::erase_if(taken, [this](Id row) { return !mark_published(row); });
  return {rows, std::move(taken)};
}

void Neighbors::take(Id row) {
  std::vector<Id> only{row};
  if (rows_[row].status.stale != 0) refresh(only);
  rows_.edit(row).status.unpublished = 1;
  mark_published(row);
}

// False if the topic needs no record.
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
    if (rows_[row].empty() || is_foreign(row)) continue;
    rows_.edit(row).status.unpublished = 1;
    enqueue(row);
  }
}

std::size_t Neighbors::resident_bytes() const {
  constexpr std::size_t kBytesPerRow = 64;  // Its bar, marks, place in the queue, and the allocator's share.
  std::size_t bytes =
      heap_bytes(totals_.sums) + heap_bytes(holders_) + holder_room_ * sizeof(Id) + holders_.size() * kBytesPerRow;
  for (const RowRanker& ranker : rankers_) bytes += ranker.scratch_bytes();
  return bytes;
}

}  // namespace freshet
