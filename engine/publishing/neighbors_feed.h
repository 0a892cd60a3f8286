#pragma once

#include "engine/publishing/list_maker.h"

namespace freshet {

// Works through the queue of waiting neighbour lists, of either the items or the users. It publishes those that this
// instance owns, if the settings publish that kind of list. Only the owner thread may use it.
class NeighborsFeed {
 public:
  NeighborsFeed(const View& view, const Ownership& ownership, Gatekeeper& gatekeeper, Workers& workers, ListKind kind,
                Neighbors& neighbors)
      : view_(view),
        ownership_(ownership),
        gatekeeper_(gatekeeper),
        workers_(workers),
        kind_(kind),
        neighbors_(neighbors),
        lists_(kListsPerGroup) {}

  // Spends `credit`, and may overdraw it by one row.
  void publish_waiting(std::int64_t& credit, bool ranks_large_rows, ListSink& sink);
  void publish_now(Id row, ListSink& sink);

  // A sweep refreshes all of its rows before it publishes any. Otherwise each refresh would change lists that have only
  // just been published.
  void begin_sweep();
  bool sweep_step(const Budget& budget, ListSink& sink);

  Neighbors& neighbors() const { return neighbors_; }

 private:
  std::size_t publish_group(std::size_t most, std::int64_t& credit, bool ranks_large_rows, ListSink& sink);
  void publish(std::span<const Id> rows, ListSink& sink);

  const View& view_;
  const Ownership& ownership_;
  Gatekeeper& gatekeeper_;
  Workers& workers_;
  ListKind kind_;
  Neighbors& neighbors_;

  std::size_t sweep_rows_ = 0, sweep_refreshed_ = 0;
  std::vector<List> lists_;
};

}  // namespace freshet
