#pragma once

#include "engine/answers/list.h"
#include "engine/ranking/eligibility.h"

namespace freshet {

// The items that the sources propose for one subject, without duplicates or ineligible items. Each thread has its own.
class Candidates {
 public:
  explicit Candidates(const Eligibility& eligibility) : eligibility_(eligibility) {}

  void reset(std::size_t catalog_size);
  // Adds the items that are allowed. Returns how many are allowed, including those that were candidates already.
  std::size_t propose(std::span<const ItemId> items, Reason reason);
  // Adds items that the caller has already checked for eligibility.
  void propose_allowed(std::span<const ItemId> items, Reason reason);

  std::span<const ItemId> items() const { return std::span(items_).first(count_); }
  // Returns the reason given by the first source that proposed the candidate.
  Reason proposed_for(std::size_t candidate) const { return proposed_for_[candidate]; }

 private:
  void make_room(std::size_t more);
  void add_if_new(ItemId item, Reason reason, bool wanted);

  const Eligibility& eligibility_;
  std::vector<ItemId> items_;
  std::vector<Reason> proposed_for_;
  std::size_t count_ = 0;
  std::vector<std::uint8_t> allowed_;
  IdMarks listed_;
};

}  // namespace freshet
