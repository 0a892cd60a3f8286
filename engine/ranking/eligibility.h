#pragma once

#include "engine/base/id_marks.h"
#include "engine/cells/cells.h"
#include "engine/queries.h"

namespace freshet {

// Whom a list is for: a user, a basket, or with no cells at all, a newcomer.
struct Subject {
  UserId user = kNoId;
  std::span<const Cell> recent;  // Oldest first.
  const History* history = nullptr;

  static Subject of(UserId user, const History& history) { return {user, history.recent(), &history}; }
};

// The one test of what may be recommended, for every model and fallback. Each thread has its own.
class Eligibility {
 public:
  Eligibility(const Cells& cells, const RecommendSettings& settings);

  // The subject and the filter must outlast the calls that follow.
  void reset(const Subject& subject, const ListFilter* filter = nullptr);

  bool allows(ItemId item) const {
    if (!cells_.catalog().eligible(item) || (filter_ != nullptr && !passes_filter(item))) return false;
    return !has_seen(item) || (any_may_return_ && may_return(item));
  }
  // Sets the places of `verdicts` to 1 for each item that it `allows`, and to 0 for the others.
  void judge(std::span<const ItemId> items, std::uint8_t* verdicts) const;
  bool has_seen(ItemId item) const { return seen_.contains(item) || (has_older_cells_ && history_->has_older(item)); }

 private:
  bool passes_filter(ItemId item) const;
  bool may_return(ItemId item) const;

  const Cells& cells_;
  std::vector<std::optional<Time>> return_after_;  // By kind of fact.
  bool any_may_return_ = false;

  const History* history_ = nullptr;
  const ListFilter* filter_ = nullptr;
  bool has_older_cells_ = false;
  IdMarks seen_, excluded_;
  mutable Facts facts_;
};

}  // namespace freshet
