#include "engine/ranking/candidate_transitions.h"

#include "engine/base/lanes.h"
#include "engine/ranking/seed_weights.h"

namespace freshet {
namespace {

// About half of the weight in `after` comes from the very next choice.
constexpr float kNextShare = 0.5F;

// Lays out a transition's counts as one half of TransitionSums reads them. The last two lanes hold log2(1 + gain *
// count), in units of kPerLogarithm and to within 0.09. A sum of logarithms favours an item that several seeds lead to,
// as a product of their probabilities would.
constexpr float kPerLogarithm = 0x1p-23F;
[[gnu::always_inline]] inline Lanes counts_of(const TransitionCounts::Entry& entry) {
  using Words [[gnu::vector_size(sizeof(Lanes))]] = std::uint64_t;
  using Shorts [[gnu::vector_size(sizeof(Lanes))]] = std::uint16_t;
  using Integers [[gnu::vector_size(sizeof(Lanes))]] = std::int32_t;
  const std::array fields = {entry.after, entry.before, entry.next, entry.users};
  const auto repeated = reinterpret_cast<Shorts>(Words{} + std::bit_cast<std::uint64_t>(fields));
  const auto widened = reinterpret_cast<Integers>(
      __builtin_shufflevector(repeated, Shorts{}, 0, 16, 0, 16, 1, 16, 2, 16, 11, 24, 11, 24, 8, 24, 11, 24));
  const Lanes gains = {0, 0, 0, 0, 0, 0, 1, 2}, ones = Lanes{} + 1;
  // The bits of a float grow with its logarithm.
  const Integers logarithms = reinterpret_cast<Integers>(ones + gains * __builtin_convertvector(widened, Lanes)) -
                              reinterpret_cast<Integers>(ones);
  return __builtin_convertvector(__builtin_shufflevector(widened, logarithms, 0, 1, 2, 3, 4, 5, 14, 15), Lanes);
}

}  // namespace

void CandidateTransitions::sum(std::span<const Cell> seeds, std::span<const ItemId> candidates) {
  sums_.reset(view_.cells.catalog().size());
  sums_.add(candidates, std::identity{});
  link_count_ = 0;
  if (view_.transitions == nullptr) return;
  is_candidate_.assign(view_.cells.catalog().size(), candidates, std::identity{});
  at_least(links_, seeds.size() * TransitionCounts::kMostRoom);
  vectorised([&] {
    float now = 1, lately = 1;
    for (std::uint16_t age = 0; const Cell& seed : seeds) {
      if (age + 1U < seeds.size()) prefetch_all(view_.transitions->of(seeds[age + 1].id));
      add_seed(seed, age++, now, lately);
      now *= kTransitionMemory.now;
      lately *= kTransitionMemory.lately;
    }
    // Links need `min_support` users here too, for the same reasons as in SeedLinks.
    const auto least_users = static_cast<float>(view_.settings.neighbors.min_support);
    for (TransitionSums& sums : std::span(sums_.by_slot<TransitionSums>(), sums_.end())) {
      const auto counts = static_cast<float>(static_cast<int>(sums[TransitionSums::kLinkUsers] >= least_users));
      lanes(sums.data()) *= counts;
      lanes(sums.data() + kLanes) *= counts;
    }
  });
}

void CandidateTransitions::add_seed(const Cell& seed, std::uint16_t age, float now, float lately) {
  using enum TransitionSums::Sum;
  // The processor cannot predict which entries are candidates, so they are picked out without a branch.
  std::array<const TransitionCounts::Entry*, TransitionCounts::kMostRoom + 1> found;
  std::size_t count = 0;
  int afters = 0, nexts = 0;
  for (const TransitionCounts::Entry& entry : view_.transitions->of(seed.id)) {
    afters += entry.after;
    nexts += entry.next;
    found[count] = &entry;
    count += static_cast<std::size_t>(is_candidate_.contains(entry.item));
  }
  const float unit = 1 / (kPriorAfters + static_cast<float>(afters)),
              next_unit = kNextShare / (kPriorNexts + static_cast<float>(nexts));
  const float seed_weight = now * unit * strength_of(seed);
  const float last = age == 0 ? 1 : 0, second = age == 1 ? 1 : 0;
  const auto seed_users = static_cast<float>(view_.cells.catalog().totals(seed.id).users);
  Lanes first_shares = {}, second_shares = {}, second_once = {};
  first_shares[+kAfterLast] = first_shares[+kBeforeLast] = last * unit;
  first_shares[+kAfterRecent] = seed_weight;
  first_shares[+kNextOfLast] = last * next_unit;
  first_shares[+kNear] = lately / (seed_users + kPriorSeedUsers);
  first_shares[+kLinkUsers] = 1;
  first_shares[+kLogAfterNow] = now * kPerLogarithm;
  second_shares[kAfterSecond - kLanes] = second * unit;
  second_shares[kBeforeRecent - kLanes] = seed_weight;
  second_shares[kNextRecent - kLanes] = now * next_unit;
  second_shares[kNearUsers - kLanes] = lately / std::sqrt(seed_users + kPriorSeedUsersUnderRoot);
  second_shares[kLogUsersLately - kLanes] = lately * kPerLogarithm;
  second_once[kLinks - kLanes] = 1;
  auto* const sums = sums_.by_slot<TransitionSums>();
  SeedLink* link = links_.data() + link_count_;
  for (const TransitionCounts::Entry* entry : std::span(found).first(count)) {
    const Lanes counts = counts_of(*entry);
    const std::uint16_t slot = sums_.slot_of(entry->item);
    lanes(sums[slot].data()) += first_shares * counts;
    lanes(sums[slot].data() + kLanes) += second_shares * counts + second_once;
    *link++ = {slot, age, seed_weight * counts[0]};
  }
  link_count_ += count;
}

}  // namespace freshet
