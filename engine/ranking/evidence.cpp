#include "engine/ranking/evidence.h"

#include "engine/ranking/tune.h"

namespace freshet {
namespace {

// Older items add little to a guess at the next choice, and each costs as much as a new one.
#define kSeeds std::size_t(TUNE("seeds", 24))
#define kFollowerSeeds std::size_t(TUNE("fseeds", 8))
constexpr std::size_t kCellsPerPeer = 100;

}  // namespace

bool load_taste(const Ncf& ncf, const Subject& subject, std::span<const Cell> seeds, NcfQuery& query) {
  if (subject.user != kNoId) return ncf.load_user(subject.user, query);
  std::vector<ItemId> oldest_first;
  for (auto seed = seeds.rbegin(); seed != seeds.rend(); ++seed) oldest_first.push_back(seed->id);
  return ncf.load_basket(oldest_first, query);
}

void Evidence::reset(const Subject& subject) {
  for (const Tally& old : tallies()) place_of_[old.item] = kNoPlace;
  tally_count_ = 0;
  place_of_.resize(sources_.cells->catalog().size(), kNoPlace);
  seeds_.clear();
  for (auto cell = subject.recent.rbegin(); cell != subject.recent.rend() && seeds_.size() < kSeeds; ++cell) {
    if (sources_.cells->shows_interest(*cell)) seeds_.push_back(*cell);
  }
}

void Evidence::make_room(std::size_t more) {
  if (tallies_.size() <= tally_count_ + more) tallies_.resize(2 * (tally_count_ + more) + 1);
}

// Without a branch: whether an item is new is as good as random.
Evidence::Tally& Evidence::tally_in_room(ItemId item) {
  const auto next = static_cast<std::uint32_t>(tally_count_), place = std::min(place_of_[item], next);
  tallies_[next] = {item};
  place_of_[item] = place;
  tally_count_ += static_cast<std::size_t>(place == next);
  return tallies_[place];
}

Evidence::Tally& Evidence::tally(ItemId item) {
  make_room(1);
  return tally_in_room(item);
}

// visit(seed, its list, its weight with a short memory, with a long one)
template <class Visit>
void Evidence::for_each_neighbor(const Visit& visit) const {
  if (sources_.item_neighbors == nullptr) return;
  for (const Cell& seed : seeds_) __builtin_prefetch(sources_.item_neighbors->top(seed.id).data());
  float now = 1, lately = 1;
  for (const Cell& seed : seeds_) {
    visit(seed.id, sources_.item_neighbors->top(seed.id), now, lately);
    now *= TUNE("dnow", 0.7);
    lately *= TUNE("dlately", 0.95);
  }
}

// visit(seed, its followers, the share that one unit of weight stands for, the seed's weight)
template <class Visit>
void Evidence::for_each_follower(const Visit& visit) const {
  if (sources_.followers == nullptr) return;
  float recency = 1;
  for (const Cell& seed : std::span(seeds_).first(std::min(kFollowerSeeds, seeds_.size()))) {
    const std::span<const Followers::Entry> followers = sources_.followers->of(seed.id);
    float total = TUNE("fprior", 200);
    std::int64_t weights = 0;
    for (const Followers::Entry& follower : followers) weights += follower.weight;
    visit(seed.id, followers, 1 / (total + static_cast<float>(weights)), recency);
    recency *= TUNE("dfollow", 0.8);
  }
}

void Evidence::add_item_neighbors() {
  for_each_neighbor([this](ItemId, std::span<const Neighbor> neighbors, float now, float lately) {
    make_room(neighbors.size());
    for (const Neighbor& neighbor : neighbors) {
      Tally& sum = tally_in_room(neighbor.id);
      sum.similar_now += now * neighbor.score;
      sum.similar_lately += lately * neighbor.score;
      ++sum.votes;
    }
  });
}

void Evidence::add_followers() {
  for_each_follower([this](ItemId seed, std::span<const Followers::Entry> followers, float unit, float recency) {
    make_room(followers.size());
    const float last_unit = seed == seeds_.front().id ? unit : 0;
    for (const Followers::Entry& follower : followers) {
      Tally& sum = tally_in_room(follower.item);
      sum.after_last += last_unit * static_cast<float>(follower.weight);
      sum.after_recent += recency * unit * static_cast<float>(follower.weight);
    }
  });
}

void Evidence::add_peers(UserId user) {
  if (sources_.user_neighbors == nullptr || user == kNoId) return;
  for (const Neighbor& peer : sources_.user_neighbors->top(user)) {
    const std::span<const Cell> cells = sources_.cells->peek_user(peer.id, peer_).history.recent();
    for (const Cell& cell : cells.last(std::min(kCellsPerPeer, cells.size()))) {
      if (sources_.cells->shows_interest(cell)) tally(cell.id).peers += peer.score;
    }
  }
}

void Evidence::explain(std::span<Pick> picks) {
  // From here on, an item's place is that of its pick.
  for (const Tally& old : tallies()) place_of_[old.item] = kNoPlace;
  tally_count_ = 0;
  for (const Pick& pick : picks) tally(pick.item);
  strengths_.assign(picks.size(), {});
  const auto credit = [&](ItemId item, Reason reason, ItemId seed, float strength) {
    const std::uint32_t place = place_of_[item];
    if (place == kNoPlace || picks[place].reason != reason) return;
    for (std::size_t rank = 0; rank < strengths_[place].size(); ++rank) {
      if (strength <= strengths_[place][rank]) continue;
      std::swap(strength, strengths_[place][rank]);
      std::swap(seed, picks[place].because[rank]);
    }
  };
  const auto any_is = [picks](Reason reason) { return std::ranges::count(picks, reason, &Pick::reason) > 0; };
  if (any_is(Reason::kSimilar)) {
    for_each_neighbor([&](ItemId seed, std::span<const Neighbor> neighbors, float now, float lately) {
      for (const Neighbor& neighbor : neighbors)
        credit(neighbor.id, Reason::kSimilar, seed, (now + lately) * neighbor.score);
    });
  }
  if (any_is(Reason::kChosenAfter)) {
    for_each_follower([&](ItemId seed, std::span<const Followers::Entry> followers, float unit, float recency) {
      for (const Followers::Entry& follower : followers) {
        credit(follower.item, Reason::kChosenAfter, seed, recency * unit * static_cast<float>(follower.weight));
      }
    });
  }
}

}  // namespace freshet
