#include "engine/ranking/candidates.h"

namespace freshet {

void Candidates::reset(std::size_t catalog_size) {
  count_ = judged_ = 0;
  claims_.clear();
  listed_.reset(catalog_size);
}

void Candidates::make_room(std::size_t more) {
  if (items_.size() >= count_ + more) return;
  items_.resize(count_ + more);
  proposed_for_.resize(count_ + more);
}

// Without a branch: whether an item is listed already is as good as random.
void Candidates::enlist(ItemId item, Reason reason, bool wanted) {
  items_[count_] = item;
  proposed_for_[count_] = reason;
  count_ += static_cast<std::size_t>(listed_.insert(item)) & static_cast<std::size_t>(wanted);
}

std::size_t Candidates::propose(std::span<const ItemId> items, Reason reason) {
  if (allowed_.size() < items.size()) allowed_.resize(items.size());
  eligibility_.judge(items, allowed_.data());
  make_room(items.size());
  std::size_t allowed = 0;
  for (std::size_t at = 0; at < items.size(); ++at) {
    enlist(items[at], reason, allowed_[at] != 0);
    allowed += allowed_[at];
  }
  return allowed;
}

const std::uint8_t* Candidates::judge_mentioned(const Signals& signals) {
  const std::span<const ItemId> items = signals.mentioned();
  if (mentioned_allowed_.size() < items.size()) mentioned_allowed_.resize(items.size());
  eligibility_.judge(items.subspan(judged_), mentioned_allowed_.data() + judged_);
  judged_ = items.size();
  return mentioned_allowed_.data();
}

void Candidates::propose_strongest(const Signals& signals, Signals::Sum strength, std::size_t count, Reason reason) {
  const std::span<const ItemId> items = signals.mentioned();
  const std::span<const std::uint16_t> best = top_.find(
      items.size(), count, [sums = signals.all_sums(), strength, allowed = judge_mentioned(signals)](std::size_t at) {
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(sums[at][strength]) * allowed[at]);
      });
  make_room(best.size());
  // Where many tie at the cutoff, those that the newest items mention come first.
  const std::size_t most = count_ + 2 * count;
  for (const std::size_t at : best) {
    if (count_ < most || !top_.is_on_last_step(at)) enlist(items[at], reason, true);
  }
}

Reason Candidates::reason(std::size_t candidate) const {
  // A faint link to the user's items is not why a trending item is there.
  float strongest = 0.2F;
  Reason found = proposed_for_[candidate];
  for (const auto& [claimed, strengths] : claims_) {
    if (strengths[candidate] < strongest) continue;
    strongest = strengths[candidate];
    found = claimed;
  }
  return found;
}

}  // namespace freshet
