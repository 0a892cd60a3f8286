#include "engine/ranking/user_knn.h"

#include "engine/ranking/satisfaction.h"

namespace freshet {

void UserKnn::pick(UserId user, const Eligibility& eligibility, std::vector<Pick>& picks) {
  constexpr std::size_t kCellsPerPeer = 100, kMostPeers = ItemSums<float>::kMostItems / kCellsPerPeer;
  if (view_.user_neighbors == nullptr || user == kNoId) return;
  const Satisfaction ratings(view_.cells);
  scores_.reset(view_.cells.catalog().size());
  for (const Neighbor& peer : view_.user_neighbors->top(user, kMostPeers)) {
    std::span<const Cell> cells = view_.cells.peek_user(peer.id, peer_).history.recent();
    cells = cells.last(std::min(kCellsPerPeer, cells.size()));
    const auto* const slots = scores_.add(cells, &Cell::id);
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (view_.cells.shows_interest(cells[at]))
        scores_.by_slot<float>()[slots[at]] += peer.score * (1 - ratings.disappointment(cells[at]));
    }
  }
  for (const ItemId item : scores_.items()) {
    const float score = scores_.of<float>(item) * ratings.choice_factor(item);
    if (score > 0 && eligibility.allows(item)) picks.push_back({item, score, Reason::kPeers});
  }
}

}  // namespace freshet
