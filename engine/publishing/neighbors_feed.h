#pragma once

#include "engine/publishing/list_maker.h"

namespace freshet {

// Works off the waiting rows of one axis, and publishes their lists if that kind is published.
class NeighborsFeed {
 public:
  NeighborsFeed(EngineParts& parts, ListKind kind, Neighbors& neighbors, const Matrix& matrix)
      : parts_(parts), kind_(kind), neighbors_(neighbors), matrix_(matrix), lists_(kListsPerGroup) {}

  // Spends `credit`, and may overdraw it by one row.
  void publish_waiting(std::int64_t& credit, ListSink& sink, bool own_only = false);
  void publish_now(Id row, ListSink& sink);

  // A sweep first refreshes its rows and then publishes them, or each refresh would change lists that are just out.
  void begin_sweep();
  bool sweep_step(ListSink& sink);

  Neighbors& neighbors() const { return neighbors_; }

 private:
  std::size_t publish_group(std::size_t most, std::int64_t& credit, ListSink& sink, bool own_only);
  void publish(std::span<const Id> rows, ListSink& sink);

  EngineParts& parts_;
  ListKind kind_;
  Neighbors& neighbors_;
  const Matrix& matrix_;
  std::size_t sweep_rows_ = 0, sweep_refreshed_ = 0;
  std::vector<List> lists_;
};

}  // namespace freshet
