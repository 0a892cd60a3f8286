#include "engine/ranking/signals.h"

#include <cmath>

#include "engine/base/lanes.h"
#include "engine/base/wide.h"

namespace freshet {
namespace {

// By the age of the seed.
constexpr std::array<std::size_t, kSeeds> kTransitionsRead = {96, 64, 48, 48, 32, 32, 24, 24, 16, 16, 16, 16};
constexpr std::size_t kCellsPerPeer = 100;

// A cart says more than a view.
float strength_of(const Cell& seed) {
  return seed.rated() || seed.value == 100 ? 1 : std::pow(static_cast<float>(seed.value) / 100, 0.3F);
}

template <class V>
V shares_of(std::initializer_list<std::pair<Signals::Sum, float>> shares) {
  Signals::Sums all{};
  for (const auto& [sum, share] : shares) all[sum] = share;
  return V::load(all.data());
}

}  // namespace

bool load_taste(const Ncf& ncf, const Subject& subject, std::span<const Cell> seeds, NcfQuery& query) {
  if (subject.user != kNoId) return ncf.load_user(subject.user, query);
  std::vector<ItemId> oldest_first;
  for (auto seed = seeds.rbegin(); seed != seeds.rend(); ++seed) oldest_first.push_back(seed->id);
  return ncf.load_basket(oldest_first, query);
}

std::span<const Neighbor> Signals::neighbors_of(const Cell& seed) const {
  // A short history can afford more of each seed's, and needs them.
  const std::size_t most = std::max(neighbors_drawn_on(view_.settings.recommend), 10 * kSeeds / seeds_.size());
  return view_.item_neighbors.top(seed.id, is_deep_ ? SIZE_MAX : most);
}

std::span<const TransitionCounts::Entry> Signals::transitions_of(std::size_t age) const {
  const std::span<const TransitionCounts::Entry> all = view_.transitions->of(seeds_[age].id);
  // As for the neighbours.
  const std::size_t most = kTransitionsRead[age] * (seeds_.size() < kSeeds ? 2 : 1);
  return is_deep_ ? all : all.first(std::min(most, all.size()));
}

void Signals::reset(const Subject& subject, bool deep) {
  is_deep_ = deep;

  seeds_.clear();
  for (auto cell = subject.recent.rbegin(); cell != subject.recent.rend() && seeds_.size() < kSeeds; ++cell) {
    if (view_.cells.shows_interest(*cell)) seeds_.push_back(*cell);
  }
  for (const Cell& seed : seeds_) {
    if (view_.transitions != nullptr) view_.transitions->prefetch_row(seed.id);
    view_.item_neighbors.prefetch_row(seed.id);
    prefetch_line(&view_.trending.established()[seed.id]);
    prefetch_line(&view_.cells.catalog().totals(seed.id));
    prefetch_line(&view_.cells.catalog()[seed.id]);  // Its name, for the explanations.
  }
  // Clearing gives those time to arrive.
  std::fill_n(sums_.begin(), slots_.end(), Sums{});
  slots_.reset(view_.cells.catalog().size());
  link_count_ = 0;
  runs_.clear();
  for (std::size_t age = 0; age < seeds_.size(); ++age) {
    if (view_.transitions != nullptr) prefetch_all(transitions_of(age));
    prefetch_all(neighbors_of(seeds_[age]));
  }
}

template <class Entries, class ItemOf>
const Signals::Slot* Signals::link(const Entries& entries, ItemOf item_of) {
  at_least(sums_, slots_.end() + entries.size());
  Slot* const first = at_least(linked_slots_, link_count_ + entries.size()) + link_count_;
  slots_.number(entries, item_of, first);
  link_count_ += entries.size();
  return first;
}

float* Signals::note_run(Reason reason, std::size_t age, float weight, std::size_t size) {
  runs_.push_back({reason, age, weight, link_count_ - size, link_count_});
  return at_least(link_strengths_, link_count_) + link_count_ - size;
}

void Signals::add_item_neighbors() {
  vectorised([this] {
    const RatingSense ratings(view_.cells);
    float now = 1, lately = 1;  // The seed's weight with a short memory, and with a long one.
    for (std::size_t age = 0; age < seeds_.size(); ++age, now *= 0.7F, lately *= 0.95F) {
      const std::span<const Neighbor> neighbors = neighbors_of(seeds_[age]);
      const Slot* const slots = link(neighbors, &Neighbor::id);
      float* const strengths =
          note_run(Reason::kSimilar, age, strength_of(seeds_[age]) * (now + lately), neighbors.size());
      const Lanes per_score = strength_of(seeds_[age]) *
                              Lanes{now, lately, 0, 0, 0, 0, lately * ratings.disappointment(seeds_[age])},
                  vote = {0, 0, 1};
      Sums* const sums = sums_.data();
      for (std::size_t at = 0; at < neighbors.size(); ++at) {
        strengths[at] = neighbors[at].score;
        lanes(sums[slots[at]].data()) += per_score * neighbors[at].score + vote;
      }
    }
  });
}

void Signals::add_transitions() {
  with_wide([this]<class V>(const V&) {
    if (view_.transitions == nullptr) return;
    const RatingSense ratings(view_.cells);
    std::array<std::pair<int, int>, kSeeds> totals{};
    for (std::size_t age = 0; age < seeds_.size(); ++age) {
      int afters = 0, nexts = 0;
      for (const TransitionCounts::Entry& entry : transitions_of(age)) {
        slots_.prefetch(entry.item);
        afters += entry.after;
        nexts += entry.next;
      }
      totals[age] = {afters, nexts};
    }
    float recency = 1, lately = 1;
    for (std::size_t age = 0; age < seeds_.size(); ++age, recency *= 0.8F, lately *= 0.93F) {
      const auto transitions = transitions_of(age);
      const Slot* const slots = link(transitions, &TransitionCounts::Entry::item);
      const auto [afters, nexts] = totals[age];
      constexpr float kPriorWeight = 400;  // So that a few transitions are not taken for a rule.
      const float unit = 1 / (kPriorWeight + static_cast<float>(afters)),
                  next_unit = 0.5F / (kPriorWeight / 4 + static_cast<float>(nexts));

      const float say = recency * unit * strength_of(seeds_[age]);
      float* const strengths = note_run(Reason::kChosenAfter, age, say, transitions.size());
      const float last = age == 0 ? 1 : 0, second = age == 1 ? 1 : 0;
      const float seed_users = static_cast<float>(view_.cells.catalog().totals(seeds_[age].id).users);
      const V per_after = shares_of<V>({{kAfterLast, last * unit},
                                        {kAfterRecent, say},
                                        {kAfterPoor, say * ratings.disappointment(seeds_[age])},
                                        {kAfterSecond, second * unit}});
      const V per_before = shares_of<V>({{kBeforeRecent, say}, {kBeforeLast, last * unit}});
      const V per_next = shares_of<V>({{kNextOfLast, last * next_unit}, {kNextRecent, recency * next_unit}});
      const V per_user = shares_of<V>(
          {{kNear, lately / (seed_users + 10)}, {kLinkUsers, 1}, {kNearUsers, lately / std::sqrt(seed_users + 3)}});
      const V once = shares_of<V>({{kLinks, 1}});
      Sums* const sums = sums_.data();
      // Converted first, so that the loop below only spreads them over the lanes.
      std::array<std::array<float, 4>, TransitionCounts::kMostRoom> counts;
      for (std::size_t at = 0; const TransitionCounts::Entry& entry : transitions)
        std::ranges::copy(std::array{entry.after, entry.before, entry.next, entry.users}, counts[at++].begin());
      for (std::size_t at = 0; at < transitions.size(); ++at) {
        const auto [after, before, next, users] = counts[at];
        strengths[at] = after;
        (once + per_after * after + per_before * before + per_next * next + per_user * users)
            .add_to(sums[slots[at]].data());
      }
    }
    // One link of one user would show that user's history, and be a robot's to set.
    const auto least_users = static_cast<float>(view_.settings.neighbors.min_support);
    static constexpr std::array<std::array<float, kWide>, 2> kKept = {
        {{1, 1, 1, 0, 0, 0, 1}, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}}};
    for (Sums& sums : std::span(sums_).first(slots_.end()))
      (V::load(sums.data()) * V::load(kKept[static_cast<std::size_t>(sums[kLinkUsers] >= least_users)].data()))
          .store(sums.data());
  });
}

void Signals::add_peers(UserId user) {
  if (view_.user_neighbors == nullptr || user == kNoId) return;
  const RatingSense ratings(view_.cells);
  constexpr std::size_t kMostPeers = std::numeric_limits<Slot>::max() / kCellsPerPeer;
  for (const Neighbor& peer : view_.user_neighbors->top(user, kMostPeers)) {
    std::span<const Cell> cells = view_.cells.peek_user(peer.id, peer_).history.recent();
    cells = cells.last(std::min(kCellsPerPeer, cells.size()));
    const Slot* const slots = link(cells, &Cell::id);
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (view_.cells.shows_interest(cells[at]))
        sums_[slots[at]][kPeers] += peer.score * (1 - ratings.disappointment(cells[at]));
    }
  }
}

float Signals::satisfaction(ItemId item, const RatingSense& ratings) const {
  constexpr float kAfterPerSimilar = 20, kLeast = 0.01F;  // The first makes the two sums about as large.
  const Sums& sums = sums_of(item);
  const float poor = (sums[kSimilarToPoor] + kAfterPerSimilar * sums[kAfterPoor]) /
                     (sums[kSimilarLately] + kAfterPerSimilar * sums[kAfterRecent] + 1e-9F);
  const float squared = poor * poor;
  return ratings.appeal(item) * std::max(kLeast, 1 - squared * squared);
}

// Without a branch for a link: each is written to its seed's row and its pick's column, or to a column for all others.
void Signals::explain(std::span<Pick> picks) {
  for (Pick& pick : picks) {
    if (pick.reason == Reason::kAlike) pick.because[0] = likeness_.likest_seed(pick.item);
  }
  const std::size_t width = whole_lanes(picks.size() + 1);
  strengths_.assign(seeds_.size() * width, 0);
  for (const Reason reason : {Reason::kSimilar, Reason::kChosenAfter}) {
    if (std::ranges::count(picks, reason, &Pick::reason) == 0) continue;
    columns_.assign(slots_.end(), static_cast<std::uint16_t>(picks.size()));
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
