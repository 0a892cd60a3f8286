#pragma once

#include "engine/base/rough.h"
#include "engine/ranking/signals.h"

namespace freshet {

// The items that the sources put forward for one subject: each once, and none that may not be listed. Each thread has
// its own.
class Candidates {
 public:
  explicit Candidates(const Eligibility& eligibility) : eligibility_(eligibility) {}

  void reset(std::size_t catalog_size);
  // Returns how many of them may be listed, whether or not they were candidates already.
  std::size_t propose(std::span<const ItemId> items, Reason reason);
  // About `count` of the items that the signals mention: those with the greatest such sum.
  void propose_strongest(const Signals& signals, Signals::Sum strength, std::size_t count, Reason reason);
  // For each item that the signals mention, 1 if it may be listed, and else 0.
  const std::uint8_t* judge_mentioned(const Signals& signals);

  std::span<const ItemId> items() const { return std::span(items_).first(count_); }

  // Tells how strongly a reason speaks for each candidate, from 0 to 1. The column must last as long as the candidates.
  void claim(Reason reason, const float* strengths) { claims_.emplace_back(reason, strengths); }
  // That of the strongest claim, or where all are faint, of the source that put it forward first.
  Reason reason(std::size_t candidate) const;

 private:
  void make_room(std::size_t more);
  void enlist(ItemId item, Reason reason, bool wanted);

  const Eligibility& eligibility_;
  std::vector<ItemId> items_;
  std::vector<Reason> proposed_for_;
  std::size_t count_ = 0;
  std::vector<std::pair<Reason, const float*>> claims_;
  std::vector<std::uint8_t> allowed_;
  // For the signals' first `judged_` items, which sources that propose from them share.
  std::vector<std::uint8_t> mentioned_allowed_;
  std::size_t judged_ = 0;
  RoughTop top_;
  IdMarks listed_;
};

}  // namespace freshet
