#include "engine/publishing/neighbors_feed.h"

namespace freshet {

void NeighborsFeed::publish_waiting(std::int64_t& credit, bool ranks_large_rows, ListSink& sink) {
  while (credit > 0 && neighbors_.waiting() > 0) publish_group(kListsPerGroup, credit, ranks_large_rows, sink);
}

// Returns how many rows it took off the queue.
std::size_t NeighborsFeed::publish_group(std::size_t most, std::int64_t& credit, bool ranks_large_rows,
                                         ListSink& sink) {
  Neighbors::Taken taken;
  gatekeeper_.run(neighbors_.take_waiting(most, credit, ranks_large_rows, taken));
  std::erase_if(taken.to_publish, [this](Id row) { return !ownership_.owns(neighbors_.matrix().name(row)); });
  if (view_.settings.publishes(kind_)) publish(taken.to_publish, sink);
  return taken.rows;
}

void NeighborsFeed::publish_now(Id row, ListSink& sink) {
  gatekeeper_.run(neighbors_.take(row));
  publish({&row, 1}, sink);
}

void NeighborsFeed::publish(std::span<const Id> rows, ListSink& sink) {
  if (rows.empty()) return;
  constexpr std::size_t kListsPerTask = 32, kFewestWorthAThread = 64;
  workers_.for_each(rows.size(), kListsPerTask, kFewestWorthAThread, [&](std::size_t at, std::size_t) {
    make_neighbor_list(view_, kind_, neighbors_.matrix(), rows[at], neighbors_.top(rows[at]), lists_[at]);
  });
  sink.publish(std::span(lists_).first(rows.size()));
}

void NeighborsFeed::begin_sweep() {
  neighbors_.note_sweep();
  sweep_rows_ = neighbors_.waiting();
  sweep_refreshed_ = 0;
}

bool NeighborsFeed::sweep_step(const Budget& budget, ListSink& sink) {
  sweep_rows_ = std::min(sweep_rows_, neighbors_.waiting());
  if (sweep_rows_ == 0) return false;
  std::int64_t credit = budget.neighbor_work;
  if (sweep_refreshed_ < sweep_rows_) {
    gatekeeper_.run(neighbors_.refresh_waiting(sweep_refreshed_, sweep_rows_, credit));
    return true;
  }
  std::size_t refreshed = 0;
  gatekeeper_.run(neighbors_.refresh_waiting(refreshed, 1, credit));
  if (refreshed > 0)
    sweep_rows_ -= publish_group(std::min(kListsPerGroup, sweep_rows_), credit, budget.ranks_large_rows, sink);
  return true;
}

}  // namespace freshet
