#include "engine/ranking/seed_links.h"

#include <cmath>

#include "engine/base/vectorised.h"
#include "engine/ranking/seed_weights.h"

namespace freshet {
namespace {

// How many of a seed's transitions are read, by its age. Older seeds count for less, so their weak links hardly matter.
constexpr std::array<std::size_t, kSeeds> kTransitionsRead = {64, 43, 32, 32, 21, 21, 16, 16, 11, 11, 11, 11};
// The seeds share this budget of neighbours. A short history needs more links from each seed, and can afford them.
constexpr std::size_t kNeighborsOfAllSeeds = 10 * kSeeds, kShortHistoryFactor = 3;

using FourSums [[gnu::vector_size(4 * sizeof(float))]] = float;

// Returns how many of each seed's neighbours are used for a long history. The blend has other sources, and gains
// nothing from more.
std::size_t neighbors_drawn_on(const RecommendSettings& settings) {
  constexpr std::size_t kLeast = 10;
  return settings.model == RecommendModel::kBlend ? std::max(kLeast, settings.k) : SIZE_MAX;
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
  similar_count_ = 0;
  for (std::size_t age = 0; age < seeds_.size(); ++age) {
    if (reach_.has_transitions) prefetch_all(transitions_of(age));
    prefetch_all(neighbors_of(age));
  }
  if (reach_.has_transitions) add_transitions();
  add_neighbors();
}

void SeedLinks::add_neighbors() {
  vectorised([this] {
    const Satisfaction ratings(view_.cells);
    float now = 1, lately = 1;
    for (std::size_t age = 0; age < seeds_.size(); ++age) {
      const std::span<const Neighbor> neighbors = neighbors_of(age);
      const auto* const slots = sums_.add(neighbors, &Neighbor::id);
      const float strength = strength_of(seeds_[age]);
      SeedLink* const links = at_least(similar_, similar_count_ + neighbors.size()) + similar_count_;
      similar_count_ += neighbors.size();
      FourSums per_score = {}, vote = {};
      per_score[+NeighborSums::kSimilarNow] = strength * now;
      per_score[+NeighborSums::kSimilarLately] = strength * lately;
      per_score[+NeighborSums::kSimilarToPoor] = strength * (lately * ratings.disappointment(seeds_[age]));
      vote[+NeighborSums::kVotes] = 1;
      auto* const sums = sums_.by_slot<NeighborSums>();
      for (std::size_t at = 0; at < neighbors.size(); ++at) {
        links[at] = {slots[at], static_cast<std::uint16_t>(age), strength * (now + lately) * neighbors[at].score};
        *reinterpret_cast<FourSums*>(sums[slots[at]].data()) += per_score * neighbors[at].score + vote;
      }
      now *= kNeighborMemory.now;
      lately *= kNeighborMemory.lately;
    }
  });
}

void SeedLinks::add_transitions() {
  using enum FollowerSums::Sum;
  vectorised([this] {
    const Satisfaction ratings(view_.cells);
    std::array<int, kSeeds> afters{};
    for (std::size_t age = 0; age < seeds_.size(); ++age) {
      int total = 0;
      for (const TransitionCounts::Entry& entry : transitions_of(age)) {
        sums_.prefetch(entry.item);
        total += entry.after;
      }
      afters[age] = total;
    }
    float now = 1, lately = 1;
    for (std::size_t age = 0; age < seeds_.size(); ++age) {
      const auto transitions = transitions_of(age);
      const auto* const slots = sums_.add(transitions, &TransitionCounts::Entry::item);
      const float seed_users = static_cast<float>(view_.cells.catalog().totals(seeds_[age].id).users);
      FourSums shares = {};
      shares[+kAfterRecent] = now * strength_of(seeds_[age]) / (kPriorAfters + static_cast<float>(afters[age]));
      shares[+kAfterPoor] = shares[+kAfterRecent] * ratings.disappointment(seeds_[age]);
      shares[+kNear] = lately / (seed_users + kPriorSeedUsers);
      shares[+kLinkUsers] = 1;
      auto* const sums = sums_.by_slot<FollowerSums>();
      for (std::size_t at = 0; at < transitions.size(); ++at) {
        using Counts [[gnu::vector_size(sizeof(FourSums))]] = std::int32_t;
        const int after = transitions[at].after, users = transitions[at].users;
        *reinterpret_cast<FourSums*>(sums[slots[at]].data()) +=
            shares * __builtin_convertvector((Counts{after, after, users, users}), FourSums);
      }
      now *= kTransitionMemory.now;
      lately *= kTransitionMemory.lately;
    }
    // Ignore links that fewer than `min_support` users share: they would reveal one person's history, and one bot could
    // forge them.
    const auto least_users = static_cast<float>(view_.settings.neighbors.min_support);
    for (FollowerSums& sums : std::span(sums_.by_slot<FollowerSums>(), sums_.end()))
      *reinterpret_cast<FourSums*>(sums.data()) *=
          static_cast<float>(static_cast<int>(sums[kLinkUsers] >= least_users));
  });
}

float SeedLinks::satisfaction_factor(ItemId item) const {
  constexpr float kAfterPerSimilar = 20;  // This brings the two sums to about the same scale.
  constexpr float kLeast = 0.01F, kNearlyZero = 1e-9F;
  const auto& similar = of<NeighborSums>(item);
  const auto& after = of<FollowerSums>(item);
  const float poor =
      (similar[NeighborSums::kSimilarToPoor] + kAfterPerSimilar * after[FollowerSums::kAfterPoor]) /
      (similar[NeighborSums::kSimilarLately] + kAfterPerSimilar * after[FollowerSums::kAfterRecent] + kNearlyZero);
  const float squared = poor * poor;
  return std::max(kLeast, 1 - squared * squared);
}

}  // namespace freshet
