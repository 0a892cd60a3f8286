#include "app/evaluation/shown_lists.h"

#include <algorithm>

namespace freshet::evaluation {
namespace {

// Pins and filler items are ordered by something other than their scores, so they never count as tied.
bool is_tied(const ListEntry& first, const ListEntry& second) {
  const bool fills_up = second.score == 0 || (second.reason == Reason::kTrending && second.score < 0);
  return first.score == second.score && !fills_up && first.reason != Reason::kPinned &&
         second.reason != Reason::kPinned;
}

}  // namespace

std::size_t ShownLists::bytes_for(const Evaluation& evaluation) {
  return evaluation.users.size() * (2 * sizeof(std::vector<Slot>) + evaluation.protocol.k * sizeof(Slot));
}

void ShownLists::write(std::span<const OutputRecord> records) {
  for (const OutputRecord& record : records) show(*record.list);
}

void ShownLists::show(const List& list) {
  const Id user = list.kind == ListKind::kRecommendations ? evaluation_.users.find(list.id) : kNoId;
  if (user == kNoId && list.kind != ListKind::kTrending) return;
  fill(user == kNoId ? trending_ : by_user_[user], list.entries);
}

void ShownLists::fill(std::vector<Slot>& slots, const std::vector<ListEntry>& entries) const {
  slots.resize(std::min(entries.size(), evaluation_.protocol.k));
  std::size_t last_tied = 0;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    last_tied = std::max(last_tied, at);
    while (last_tied + 1 < entries.size() && is_tied(entries[last_tied], entries[last_tied + 1])) ++last_tied;
    slots[at] = {evaluation_.items.find(entries[at].id), evaluation_.products.of(entries[at].id),
                 last_tied < slots.size() ? static_cast<Rank>(last_tied) : kMissed};
  }
}

Rank ShownLists::judge(const Question& choice) {
  Rank rank = kMissed;
  for (const Slot& slot : by_user_[choice.user].empty() ? trending_ : by_user_[choice.user]) {
    if (slot.item != kNoId) ever_shown_[slot.item] = true;
    if (slot.product == evaluation_.products.of(choice.item) && rank == kMissed) rank = slot.rank;
  }
  return rank;
}

std::size_t ShownLists::items_shown() const { return std::count(ever_shown_.begin(), ever_shown_.end(), true); }

}  // namespace freshet::evaluation
