#pragma once

#include "engine/cells/cells.h"

namespace freshet {

// Whom a list is for: a known user, an anonymous session, a basket, or a new visitor without any cells.
struct Subject {
  UserId user = kNoId;
  std::span<const Cell> recent;  // Oldest first, each item once.
  const History* history = nullptr;
  // The events sent with a request, which may repeat an item. Their items are also at the end of `recent`.
  std::span<const Cell> unstored;

  static Subject of(UserId user, const History& history) { return {user, history.recent(), &history}; }
  // Returns the times and kinds of the events behind one cell of `recent`. The result may point into `scratch`.
  std::span<const Fact> facts_of(const Cell& cell, Facts& scratch) const;
};

// A subject with a request's items added as its newest events.
class ExtendedSubject {
 public:
  ExtendedSubject(const Cells& cells, const Subject& stored) : cells_(cells), subject_(stored) {}
  // Adds the known items as events of this type, and returns their ids. Unknown items are skipped.
  std::vector<ItemId> add(std::span<const std::string> items, const std::string& type);
  const Subject& subject() const { return subject_; }

 private:
  const Cells& cells_;
  Subject subject_;
  std::vector<Cell> recent_, unstored_;
};

}  // namespace freshet
