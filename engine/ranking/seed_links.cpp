#include "engine/ranking/seed_links.h"

#include <cmath>

#include "engine/base/lanes.h"
#include "engine/base/wide.h"

namespace freshet {
namespace {

// How many of a seed's transitions are read, by its age. Older seeds count for less, so their weak links hardly matter.
constexpr std::array<std::size_t, kSeeds> kTransitionsRead = {96, 64, 48, 48, 32, 32, 24, 24, 16, 16, 16, 16};
// The seeds share this budget of neighbours. A short history needs more links from each seed, and can afford them.
constexpr std::size_t kNeighborsOfAllSeeds = 10 * kSeeds, kShortHistoryFactor = 2;

// Each seed weighs this much relative to the next newer one. Fast decay (`now`) follows the current visit, and slow
// decay (`lately`) follows the user's taste.
struct SeedMemory {
  float now, lately;
};
constexpr SeedMemory kNeighborMemory{0.7F, 0.95F}, kTransitionMemory{0.8F, 0.93F};

// These priors are added to a seed's totals, so that a few transitions or users are not mistaken for a pattern.
constexpr float kPriorAfters = 400, kPriorNexts = 100, kPriorUsers = 10, kPriorUsersUnderRoot = 3;
// About half of the weight in `after` comes from the very next choice.
constexpr float kNextShare = 0.5F;

// Returns how many of each seed's neighbours are used for a long history. The blend has other sources, and gains
// nothing from more.
std::size_t neighbors_drawn_on(const RecommendSettings& settings) {
  constexpr std::size_t kLeast = 10;
  return settings.model == RecommendModel::kBlend ? std::max(kLeast, settings.k) : SIZE_MAX;
}

// Returns a seed's damped weight. A cart says more than a view, but less than the ratio of their event weights
// suggests.
float strength_of(const Cell& seed) {
  constexpr Hundredths kView = 100;
  constexpr float kDamping = 0.3F;
  return seed.rated() || seed.value == kView ? 1 : std::pow(static_cast<float>(seed.value) / kView, kDamping);
}

template <class V>
V shares_of(std::initializer_list<std::pair<TransitionSums::Sum, float>> shares) {
  TransitionSums all{};
  for (const auto& [sum, share] : shares) all[sum] = share;
  return V::load(all.data());
}

}  // namespace

std::span<const Neighbor> SeedLinks::neighbors_of(std::size_t age) const {
  const std::size_t most = std::max(neighbors_drawn_on(view_.settings.recommend), kNeighborsOfAllSeeds / seeds_.size());
  return view_.item_neighbors.top(seeds_[age].id, reach_.is_deep ? SIZE_MAX : most);
}

std::span<const TransitionCounts::Entry> SeedLinks::transitions_of(std::size_t age) const {
  const std::span<const TransitionCounts::Entry> all = view_.transitions->of(seeds_[age].id);
  const std::size_t most = kTransitionsRead[age] * (seeds_.size() < kSeeds ? kShortHistoryFactor : 1);
  return reach_.is_deep ? all : all.first(std::min(most, all.size()));
}

void SeedLinks::expand(std::span<const Cell> seeds, Reach reach) {
  seeds_ = seeds;
  reach_ = {reach.is_deep, reach.has_transitions && view_.transitions != nullptr};
  for (const Cell& seed : seeds_) {
    if (reach_.has_transitions) view_.transitions->prefetch_row(seed.id);
    view_.item_neighbors.prefetch_row(seed.id);
    prefetch_line(&view_.trending.established()[seed.id]);
    prefetch_line(&view_.cells.catalog().totals(seed.id));
    prefetch_line(&view_.cells.catalog()[seed.id]);  // Explanations need the seed's name.
  }
  // Clearing the sums gives the prefetches time to finish.
  sums_.reset(view_.cells.catalog().size());
  runs_.clear();
  for (std::size_t age = 0; age < seeds_.size(); ++age) {
    if (reach_.has_transitions) prefetch_all(transitions_of(age));
    prefetch_all(neighbors_of(age));
  }
  if (reach_.has_transitions) add_transitions();
  add_neighbors();
}

float* SeedLinks::note_run(Reason reason, std::size_t age, float weight, std::size_t size) {
  const std::size_t end = sums_.linked_slots().size();
  runs_.push_back({reason, age, weight, end - size, end});
  return at_least(link_strengths_, end) + end - size;
}

void SeedLinks::add_neighbors() {
  using Four [[gnu::vector_size(sizeof(NeighborSums))]] = float;
  vectorised([this] {
    const Satisfaction ratings(view_.cells);
    float now = 1, lately = 1;
    for (std::size_t age = 0; age < seeds_.size(); ++age) {
      const std::span<const Neighbor> neighbors = neighbors_of(age);
      const auto* const slots = sums_.add(neighbors, &Neighbor::id);
      const float strength = strength_of(seeds_[age]);
      float* const strengths = note_run(Reason::kSimilar, age, strength * (now + lately), neighbors.size());
      Four per_score = {}, vote = {};
      per_score[+NeighborSums::kSimilarNow] = strength * now;
      per_score[+NeighborSums::kSimilarLately] = strength * lately;
      per_score[+NeighborSums::kSimilarToPoor] = strength * (lately * ratings.disappointment(seeds_[age]));
      vote[+NeighborSums::kVotes] = 1;
      auto* const sums = sums_.by_slot<NeighborSums>();
      for (std::size_t at = 0; at < neighbors.size(); ++at) {
        strengths[at] = neighbors[at].score;
        *reinterpret_cast<Four*>(sums[slots[at]].data()) += per_score * neighbors[at].score + vote;
      }
      now *= kNeighborMemory.now;
      lately *= kNeighborMemory.lately;
    }
  });
}

void SeedLinks::add_transitions() {
  using enum TransitionSums::Sum;
  with_wide([this]<class V>(const V&) {
    const Satisfaction ratings(view_.cells);
    std::array<std::pair<int, int>, kSeeds> totals{};
    for (std::size_t age = 0; age < seeds_.size(); ++age) {
      int afters = 0, nexts = 0;
      for (const TransitionCounts::Entry& entry : transitions_of(age)) {
        sums_.prefetch(entry.item);
        afters += entry.after;
        nexts += entry.next;
      }
      totals[age] = {afters, nexts};
    }
    float now = 1, lately = 1;
    for (std::size_t age = 0; age < seeds_.size(); ++age) {
      const auto transitions = transitions_of(age);
      const auto* const slots = sums_.add(transitions, &TransitionCounts::Entry::item);
      const auto [afters, nexts] = totals[age];
      const float unit = 1 / (kPriorAfters + static_cast<float>(afters)),
                  next_unit = kNextShare / (kPriorNexts + static_cast<float>(nexts));

      const float seed_weight = now * unit * strength_of(seeds_[age]);
      float* const strengths = note_run(Reason::kChosenAfter, age, seed_weight, transitions.size());
      const float last = age == 0 ? 1 : 0, second = age == 1 ? 1 : 0;
      const float seed_users = static_cast<float>(view_.cells.catalog().totals(seeds_[age].id).users);
      const V per_after = shares_of<V>({{kAfterLast, last * unit},
                                        {kAfterRecent, seed_weight},
                                        {kAfterPoor, seed_weight * ratings.disappointment(seeds_[age])},
                                        {kAfterSecond, second * unit}});
      const V per_before = shares_of<V>({{kBeforeRecent, seed_weight}, {kBeforeLast, last * unit}});
      const V per_next = shares_of<V>({{kNextOfLast, last * next_unit}, {kNextRecent, now * next_unit}});
      const V per_user = shares_of<V>({{kNear, lately / (seed_users + kPriorUsers)},
                                       {kLinkUsers, 1},
                                       {kNearUsers, lately / std::sqrt(seed_users + kPriorUsersUnderRoot)}});
      const V once = shares_of<V>({{kLinks, 1}});
      auto* const sums = sums_.by_slot<TransitionSums>();
      // Convert the counts to floats first, so that the loop below only has to broadcast them.
      std::array<std::array<float, 4>, TransitionCounts::kMostRoom> counts;
      for (std::size_t at = 0; const TransitionCounts::Entry& entry : transitions)
        std::ranges::copy(std::array{entry.after, entry.before, entry.next, entry.users}, counts[at++].begin());
      for (std::size_t at = 0; at < transitions.size(); ++at) {
        const auto [after, before, next, users] = counts[at];
        strengths[at] = after;
        (once + per_after * after + per_before * before + per_next * next + per_user * users)
            .add_to(sums[slots[at]].data());
      }
      now *= kTransitionMemory.now;
      lately *= kTransitionMemory.lately;
    }
    // Ignore links that fewer than `min_support` users share: they would reveal one person's history, and one bot could
    // forge them.
    const auto least_users = static_cast<float>(view_.settings.neighbors.min_support);
    for (TransitionSums& sums : std::span(sums_.by_slot<TransitionSums>(), sums_.end()))
      (V::load(sums.data()) * static_cast<float>(static_cast<int>(sums[kLinkUsers] >= least_users))).store(sums.data());
  });
}

float SeedLinks::satisfaction_factor(ItemId item) const {
  constexpr float kAfterPerSimilar = 20;  // This brings the two sums to about the same scale.
  constexpr float kLeast = 0.01F, kNearlyZero = 1e-9F;
  const auto& similar = of<NeighborSums>(item);
  const auto& after = of<TransitionSums>(item);
  const float poor =
      (similar[NeighborSums::kSimilarToPoor] + kAfterPerSimilar * after[TransitionSums::kAfterPoor]) /
      (similar[NeighborSums::kSimilarLately] + kAfterPerSimilar * after[TransitionSums::kAfterRecent] + kNearlyZero);
  const float squared = poor * poor;
  return std::max(kLeast, 1 - squared * squared);
}

// Builds a matrix of link strengths, with a row for each seed and a column for each pick. To avoid a branch, links to
// other items are written to a spare column.
void SeedLinks::explain(std::span<Pick> picks) {
  const auto linked_slots = sums_.linked_slots();
  const std::size_t width = whole_lanes(picks.size() + 1);
  strengths_.assign(seeds_.size() * width, 0);
  for (const Reason reason : {Reason::kSimilar, Reason::kChosenAfter}) {
    if (std::ranges::count(picks, reason, &Pick::reason) == 0) continue;
    columns_.assign(sums_.end(), static_cast<std::uint16_t>(picks.size()));
    for (std::size_t at = 0; at < picks.size(); ++at) {
      if (picks[at].reason == reason) columns_[sums_.slot_of(picks[at].item)] = static_cast<std::uint16_t>(at);
    }
    for (const Run run : runs_) {
      if (run.reason != reason) continue;
      float* const row = &strengths_[run.age * width];
      for (std::size_t at = run.first; at < run.end; ++at)
        row[columns_[linked_slots[at]]] = run.weight * link_strengths_[at];
    }
  }
  // The lowest bits of each strength are replaced with its seed's age, encoded so that the newer seed wins a tie.
  constexpr std::int32_t kAgeBits = 15;
  static_assert(kSeeds <= kAgeBits);
  std::array<ItemId, kAgeBits + 1> by_age;
  by_age.fill(kNoId);
  std::ranges::transform(seeds_, by_age.begin(), &Cell::id);
  using Keys [[gnu::vector_size(sizeof(Lanes))]] = std::int32_t;
  vectorised([&] {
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
        for (std::size_t rank = 0; rank < std::size(best) && best[rank][lane] != 0; ++rank)
          picks[first + lane].because[rank] = by_age[~best[rank][lane] & kAgeBits];
      }
    }
  });
}

}  // namespace freshet
