#pragma once

#include "engine/cells/cells.h"

namespace freshet {

// Whom a list is for: a user, a visitor's session, a basket, or with no cells at all, a newcomer.
struct Subject {
  UserId user = kNoId;
  std::span<const Cell> recent;  // Oldest first, each item once.
  const History* history = nullptr;
  std::span<const Cell> unstored;  // A request's events, which `recent` ends with too. They may repeat.

  static Subject of(UserId user, const History& history) { return {user, history.recent(), &history}; }
  // The times and kinds of the events of one of `recent`. The result may lie in `scratch`.
  std::span<const Fact> facts_of(const Cell& cell, Facts& scratch) const;
};

// A subject with a request's items added as its newest events.
class ExtendedSubject {
 public:
  ExtendedSubject(const Cells& cells, const Subject& stored) : cells_(cells), subject_(stored) {}
  // Passes over unknown items, and returns the others.
  std::vector<ItemId> add(std::span<const std::string> items, const std::string& type);
  const Subject& subject() const { return subject_; }

 private:
  const Cells& cells_;
  Subject subject_;
  std::vector<Cell> recent_, unstored_;
};

}  // namespace freshet
