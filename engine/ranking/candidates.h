#pragma once

#include "engine/answers/list.h"
#include "engine/ranking/eligibility.h"

namespace freshet {

// The items that the sources put forward for one subject: each once, and none that may not be listed. Each thread has
// its own.
class Candidates {
 public:
  explicit Candidates(const Eligibility& eligibility) : eligibility_(eligibility) {}

  void reset(std::size_t catalog_size);
  // Returns how many of them may be listed, whether or not they were candidates already.
  std::size_t propose(std::span<const ItemId> items, Reason reason);
  // For items that are known to be allowed.
  void propose_allowed(std::span<const ItemId> items, Reason reason);

  std::span<const ItemId> items() const { return std::span(items_).first(count_); }
  // The reason of the source that put it forward first.
  Reason proposed_for(std::size_t candidate) const { return proposed_for_[candidate]; }

 private:
  void make_room(std::size_t more);
  void enlist(ItemId item, Reason reason, bool wanted);

  const Eligibility& eligibility_;
  std::vector<ItemId> items_;
  std::vector<Reason> proposed_for_;
  std::size_t count_ = 0;
  std::vector<std::uint8_t> allowed_;
  IdMarks listed_;
};

}  // namespace freshet
