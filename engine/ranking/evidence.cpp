#include "engine/ranking/evidence.h"

#include "engine/ncf/lanes.h"

namespace freshet {
namespace {

// Older items add little to a guess at the next choice, and each costs as much as a new one.
constexpr std::size_t kSeeds = 12;
constexpr std::array<std::size_t, 8> kFollowersRead = {192, 144, 96, 96, 64, 64, 48, 48};  // By the age of the seed.
constexpr std::size_t kCellsPerPeer = 100;

std::span<const Followers::Entry> first_followers(const Followers& followers, ItemId seed, std::size_t age) {
  return followers.of(seed).first(std::min(kFollowersRead[age], followers.of(seed).size()));
}

template <class Entry>
void prefetch_entries(std::span<const Entry> entries) {
  for (std::size_t at = 0; at < entries.size(); at += 64 / sizeof(Entry)) __builtin_prefetch(&entries[at]);
}

}  // namespace

bool load_taste(const Ncf& ncf, const Subject& subject, std::span<const Cell> seeds, NcfQuery& query) {
  if (subject.user != kNoId) return ncf.load_user(subject.user, query);
  std::vector<ItemId> oldest_first;
  for (auto seed = seeds.rbegin(); seed != seeds.rend(); ++seed) oldest_first.push_back(seed->id);
  return ncf.load_basket(oldest_first, query);
}

void Evidence::reset(const Subject& subject) {
  for (ItemId item : mentioned()) tallies_[item] = {};
  mentioned_count_ = 0;
  tallies_.resize(sources_.cells->catalog().size());
  seeds_.clear();
  follower_ends_.clear();
  for (auto cell = subject.recent.rbegin(); cell != subject.recent.rend() && seeds_.size() < kSeeds; ++cell) {
    if (sources_.cells->shows_interest(*cell)) seeds_.push_back(*cell);
  }
  for (std::size_t age = 0; age < seeds_.size(); ++age) {
    if (sources_.followers != nullptr && age < kFollowersRead.size())
      prefetch_entries(first_followers(*sources_.followers, seeds_[age].id, age));
    prefetch_entries(sources_.item_neighbors->top(seeds_[age].id));
    sources_.trending->prefetch(seeds_[age].id);
  }
}

template <class Entries, class ItemOf, class SumsOf>
void Evidence::add(const Entries& entries, ItemOf item_of, SumsOf sums_of) {
  if (mentioned_.size() < mentioned_count_ + entries.size()) mentioned_.resize(2 * (mentioned_count_ + entries.size()));
  ItemId* next = mentioned_.data() + mentioned_count_;
  Tally* const tallies = tallies_.data();
  for (const auto& entry : entries) __builtin_prefetch(&tallies[std::invoke(item_of, entry)]);
  for (const auto& entry : entries) {
    // Without a branch: whether an item is new is as good as random.
    const ItemId item = *next = std::invoke(item_of, entry);
    next += static_cast<int>(std::bit_cast<std::uint32_t>(tallies[item][kMentions]) == 0);
    sums_of(entry, neural::lanes(tallies[item].data()));
  }
  mentioned_count_ = next - mentioned_.data();
}

// visit(seed, its list, its weight with a short memory, with a long one)
template <class Visit>
void Evidence::for_each_neighbor(const Visit& visit) const {
  float now = 1, lately = 1;
  for (const Cell& seed : seeds_) {
    visit(seed.id, sources_.item_neighbors->top(seed.id), now, lately);
    now *= 0.7F;
    lately *= 0.95F;
  }
}

// visit(seed, its followers, the share that one unit of weight stands for, the seed's weight)
template <class Visit>
void Evidence::for_each_follower(const Visit& visit) const {
  float recency = 1;
  for (std::size_t age = 0, first = 0; age < follower_ends_.size(); first = follower_ends_[age++]) {
    const std::span followers(followers_.data() + first, follower_ends_[age] - first);
    constexpr float kPriorWeight = 400;  // So that a few followers are not taken for a rule.
    int weights = 0;
    for (const Followers::Entry& follower : followers) weights += follower.after;
    visit(seeds_[age].id, followers, 1 / (kPriorWeight + static_cast<float>(weights)), recency);
    recency *= 0.75F;
  }
}

void Evidence::add_item_neighbors() {
  for_each_neighbor([this](ItemId, std::span<const Neighbor> neighbors, float now, float lately) {
    const neural::Lanes per_score = {now, lately}, per_mention = {0, 0, 1, 0, 0, 0, 0, 1};
    add(neighbors, &Neighbor::id,
        [&](const Neighbor& neighbor, neural::Lanes& sums) { sums += per_score * neighbor.score + per_mention; });
  });
}

void Evidence::add_followers() {
  if (sources_.followers == nullptr) return;
  // As with neighbours, a link that one user made would show that user's history, and be a robot's to set.
  const std::size_t min_users = std::min(sources_.min_support, Followers::kMostUsers / 2);
  followers_.resize(kFollowersRead.size() * Followers::kMostRoom);
  Followers::Entry* next = followers_.data();
  for (std::size_t age = 0; age < std::min(kFollowersRead.size(), seeds_.size()); ++age) {
    for (const Followers::Entry follower : first_followers(*sources_.followers, seeds_[age].id, age)) {
      *next = follower;
      next += static_cast<int>(follower.users >= min_users);
    }
    follower_ends_.push_back(next - followers_.data());
  }
  for_each_follower([this](ItemId seed, std::span<const Followers::Entry> followers, float unit, float recency) {
    const neural::Lanes per_after = {0, 0, 0, seed == seeds_.front().id ? unit : 0, recency * unit, 0, 0, 1};
    const neural::Lanes per_before = {0, 0, 0, 0, 0, recency * unit, 0, 1};
    add(followers, &Followers::Entry::item, [&](const Followers::Entry& follower, neural::Lanes& sums) {
      sums += per_after * static_cast<float>(follower.after) + per_before * static_cast<float>(follower.before);
    });
  });
}

void Evidence::add_peers(UserId user) {
  if (sources_.user_neighbors == nullptr || user == kNoId) return;
  for (const Neighbor& peer : sources_.user_neighbors->top(user)) {
    const std::span<const Cell> cells = sources_.cells->peek_user(peer.id, peer_).history.recent();
    add(cells.last(std::min(kCellsPerPeer, cells.size())), &Cell::id, [&](const Cell& cell, neural::Lanes& sums) {
      sums += neural::Lanes{0, 0, 0, 0, 0, 0, sources_.cells->shows_interest(cell) ? peer.score : 0, 1};
    });
  }
}

void Evidence::explain(std::span<Pick> picks) {
  picked_.reset(tallies_.size());
  for (const Pick& pick : picks) picked_.insert(pick.item);
  strengths_.assign(picks.size(), {});
  const auto credit = [&](ItemId item, Reason reason, ItemId seed, float strength) {
    const std::size_t place = std::ranges::find(picks, item, &Pick::item) - picks.begin();
    if (picks[place].reason != reason) return;
    for (std::size_t rank = 0; rank < strengths_[place].size(); ++rank) {
      if (strength <= strengths_[place][rank]) continue;
      std::swap(strength, strengths_[place][rank]);
      std::swap(seed, picks[place].because[rank]);
    }
  };
  const auto any_is = [picks](Reason reason) { return std::ranges::count(picks, reason, &Pick::reason) > 0; };
  if (any_is(Reason::kSimilar)) {
    for_each_neighbor([&](ItemId seed, std::span<const Neighbor> neighbors, float now, float lately) {
      for (const Neighbor& neighbor : neighbors) {
        if (picked_.contains(neighbor.id)) credit(neighbor.id, Reason::kSimilar, seed, (now + lately) * neighbor.score);
      }
    });
  }
  if (any_is(Reason::kChosenAfter)) {
    for_each_follower([&](ItemId seed, std::span<const Followers::Entry> followers, float unit, float recency) {
      for (const Followers::Entry& follower : followers) {
        if (picked_.contains(follower.item))
          credit(follower.item, Reason::kChosenAfter, seed, recency * unit * static_cast<float>(follower.after));
      }
    });
  }
}

}  // namespace freshet
