#include "engine/ranking/evidence.h"

#include "engine/base/lanes.h"

namespace freshet {
namespace {

// Older items add little to a guess at the next choice, and each costs as much as a new one.
constexpr std::size_t kSeeds = 12;
constexpr std::array<std::size_t, 8> kFollowersRead = {96, 64, 48, 48, 32, 32, 32, 32};  // By the age of the seed.
constexpr std::size_t kCellsPerPeer = 100;

template <class Value>
Value* room_for(std::vector<Value>& values, std::size_t size) {
  if (values.size() < size) values.resize(2 * size);
  return values.data();
}

}  // namespace

bool load_taste(const Ncf& ncf, const Subject& subject, std::span<const Cell> seeds, NcfQuery& query) {
  if (subject.user != kNoId) return ncf.load_user(subject.user, query);
  std::vector<ItemId> oldest_first;
  for (auto seed = seeds.rbegin(); seed != seeds.rend(); ++seed) oldest_first.push_back(seed->id);
  return ncf.load_basket(oldest_first, query);
}

bool Evidence::may_be_seed(const Interactions& cells, std::span<const Cell> recent, const Cell& cell) {
  std::size_t newer = 0;
  for (auto other = recent.rbegin(); other != recent.rend() && other->time > cell.time && newer < kSeeds; ++other)
    newer += static_cast<std::size_t>(cells.shows_interest(*other));
  return newer < kSeeds;
}

void Evidence::reset(const Subject& subject) {
  seeds_.clear();
  for (auto cell = subject.recent.rbegin(); cell != subject.recent.rend() && seeds_.size() < kSeeds; ++cell) {
    if (sources_.cells->shows_interest(*cell)) seeds_.push_back(*cell);
  }
  for (const Cell& seed : seeds_) {
    if (sources_.followers != nullptr) sources_.followers->prefetch_row(seed.id);
    sources_.item_neighbors->prefetch_row(seed.id);
    prefetch_line(&sources_.trending->established()[seed.id]);
    prefetch_line(&sources_.cells->catalog()[seed.id]);  // Its name, for the explanations.
  }
  // Clearing gives those time to arrive.
  for (ItemId item : mentioned()) slots_[item] = 0;
  std::fill_n(tallies_.begin(), slot_count_, Tally{});
  slots_.resize(sources_.cells->catalog().size());
  slot_count_ = 1;
  link_count_ = 0;
  runs_.clear();
  for (std::size_t age = 0; age < seeds_.size(); ++age) {
    if (sources_.followers != nullptr && age < kFollowersRead.size())
      prefetch_all(sources_.followers->shared_of(seeds_[age].id, kFollowersRead[age]));
    prefetch_all(sources_.item_neighbors->top(seeds_[age].id, neighbors_of_a_seed_));
  }
}

template <class Entries, class ItemOf>
const Evidence::Slot* Evidence::link(const Entries& entries, ItemOf item_of) {
  room_for(tallies_, slot_count_ + entries.size());
  ItemId* const items = room_for(items_, slot_count_ + entries.size());
  Slot *const first = room_for(linked_slots_, link_count_ + entries.size()) + link_count_, *const slots = slots_.data();
  auto free = static_cast<std::uint32_t>(slot_count_);
  for (Slot* next = first; const auto& entry : entries) {
    // Without a branch: whether an item is new is as good as random.
    const ItemId item = items[free] = std::invoke(item_of, entry);
    const std::uint32_t known = slots[item], is_new = static_cast<std::uint32_t>(known == 0);
    *next++ = slots[item] = static_cast<Slot>(known | (free & -is_new));
    free += is_new;
  }
  slot_count_ = free;
  link_count_ += entries.size();
  return first;
}

float* Evidence::note_run(Reason reason, std::size_t age, float weight, std::size_t size) {
  runs_.push_back({reason, age, weight, link_count_ - size, link_count_});
  return room_for(link_strengths_, link_count_) + link_count_ - size;
}

void Evidence::add_item_neighbors() {
  const RatingSense ratings(*sources_.cells);
  float now = 1, lately = 1;  // The seed's weight with a short memory, and with a long one.
  for (std::size_t age = 0; age < seeds_.size(); ++age, now *= 0.7F, lately *= 0.95F) {
    const std::span<const Neighbor> neighbors = sources_.item_neighbors->top(seeds_[age].id, neighbors_of_a_seed_);
    const Slot* const slots = link(neighbors, &Neighbor::id);
    float* const strengths = note_run(Reason::kSimilar, age, now + lately, neighbors.size());
    const Lanes per_score = {now, lately, 0, 0, 0, 0, lately * ratings.disappointment(seeds_[age])}, vote = {0, 0, 1};
    Tally* const tallies = tallies_.data();
    for (std::size_t at = 0; at < neighbors.size(); ++at) {
      strengths[at] = neighbors[at].score;
      lanes(tallies[slots[at]].data()) += per_score * neighbors[at].score + vote;
    }
  }
}

void Evidence::add_followers() {
  if (sources_.followers == nullptr) return;
  const RatingSense ratings(*sources_.cells);
  float recency = 1;
  for (std::size_t age = 0; age < std::min(kFollowersRead.size(), seeds_.size()); ++age, recency *= 0.75F) {
    const auto followers = sources_.followers->shared_of(seeds_[age].id, kFollowersRead[age]);
    const std::size_t size = followers.size();
    const Slot* const slots = link(followers, &Followers::Entry::item);
    float* const afters = note_run(Reason::kChosenAfter, age, 0, size);
    std::array<float, Followers::kMostRoom> befores;
    int weights = 0;
    for (std::size_t at = 0; at < size; ++at) {
      const std::int32_t bits = followers[at].weight_bits();
      weights += bits & Followers::kMostWeight;
      afters[at] = static_cast<float>(bits & Followers::kMostWeight);
      befores[at] = static_cast<float>((bits >> Followers::kWeightBits) & Followers::kMostWeight);
    }
    constexpr float kPriorWeight = 400;  // So that a few followers are not taken for a rule.
    const float unit = 1 / (kPriorWeight + static_cast<float>(weights));
    runs_.back().weight = recency * unit;
    const Lanes per_after = {0,
                             0,
                             0,
                             age == 0 ? unit : 0,
                             recency * unit,
                             0,
                             0,
                             recency * unit * ratings.disappointment(seeds_[age])},
                per_before = {0, 0, 0, 0, 0, recency * unit};
    Tally* const tallies = tallies_.data();
    for (std::size_t at = 0; at < size; ++at) {
      Lanes& sums = lanes(tallies[slots[at]].data());
      sums = sums + per_after * afters[at] + per_before * befores[at];
    }
  }
}

void Evidence::add_peers(UserId user) {
  if (sources_.user_neighbors == nullptr || user == kNoId) return;
  const RatingSense ratings(*sources_.cells);
  for (const Neighbor& peer : sources_.user_neighbors->top(user, std::numeric_limits<Slot>::max() / kCellsPerPeer)) {
    std::span<const Cell> cells = sources_.cells->peek_user(peer.id, peer_).history.recent();
    cells = cells.last(std::min(kCellsPerPeer, cells.size()));
    const Slot* const slots = link(cells, &Cell::id);
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (sources_.cells->shows_interest(cells[at]))
        tallies_[slots[at]][kPeers] += peer.score * (1 - ratings.disappointment(cells[at]));
    }
  }
}

float Evidence::satisfaction(ItemId item, const RatingSense& ratings) const {
  constexpr float kAfterPerSimilar = 20, kLeast = 0.01F;  // The first makes the two sums about as large.
  const Tally& sums = tally(item);
  const float poor = (sums[kSimilarToPoor] + kAfterPerSimilar * sums[kAfterPoor]) /
                     (sums[kSimilarLately] + kAfterPerSimilar * sums[kAfterRecent] + 1e-9F);
  const float squared = poor * poor;
  return ratings.appeal(item) * std::max(kLeast, 1 - squared * squared);
}

// Without a branch for a link: each is written to its seed's row and its pick's column, or to a column for all others.
void Evidence::explain(std::span<Pick> picks) {
  const std::size_t width = whole_lanes(picks.size() + 1);
  strengths_.assign(seeds_.size() * width, 0);
  for (const Reason reason : {Reason::kSimilar, Reason::kChosenAfter}) {
    if (std::ranges::count(picks, reason, &Pick::reason) == 0) continue;
    columns_.assign(slot_count_, static_cast<std::uint16_t>(picks.size()));
    for (std::size_t at = 0; at < picks.size(); ++at) {
      if (picks[at].reason == reason) columns_[slots_[picks[at].item]] = static_cast<std::uint16_t>(at);
    }
    for (const Run run : runs_) {
      if (run.reason != reason) continue;
      float* const row = &strengths_[run.age * width];
      for (std::size_t at = run.first; at < run.end; ++at)
        row[columns_[linked_slots_[at]]] = run.weight * link_strengths_[at];
    }
  }
  // The lowest bits of a strength make way for its seed, and favour the newer one.
  constexpr std::int32_t kAgeBits = 15;
  static_assert(kSeeds <= kAgeBits);
  std::array<ItemId, kAgeBits + 1> by_age;
  by_age.fill(kNoId);
  std::ranges::transform(seeds_, by_age.begin(), &Cell::id);
  using Keys [[gnu::vector_size(sizeof(Lanes))]] = std::int32_t;
  for (std::size_t first = 0; first < picks.size(); first += kLanes) {
    Keys best[std::tuple_size_v<decltype(Pick::because)>] = {};
    for (std::size_t age = 0; age < seeds_.size(); ++age) {
      Keys key = reinterpret_cast<Keys>(lanes(&strengths_[age * width + first]));
      key = key > 0 ? (key | kAgeBits) - static_cast<int>(age) : 0;
      for (Keys& held : best) {
        const Keys greater = key > held ? key : held;
        key = key > held ? held : key;
        held = greater;
      }
    }
    for (std::size_t lane = 0; lane < std::min(kLanes, picks.size() - first); ++lane) {
      for (std::size_t rank = 0; rank < std::size(best); ++rank)
        picks[first + lane].because[rank] = by_age[~best[rank][lane] & kAgeBits];
    }
  }
}

}  // namespace freshet
