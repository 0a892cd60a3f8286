#include "engine/models/trending/decayed_counts.h"

#include <cmath>

#include "engine/base/check.h"
#include "engine/base/id_marks.h"
#include "engine/base/rough.h"

namespace freshet {
namespace {

constexpr std::size_t kLeaders = DecayedCounts::kSureLeaders + 32;
// Beyond this many future votes, further ones keep their own time. Future times are then the norm, and favour no item.
constexpr std::size_t kMostVotesAhead = 10'000;
// After this many half-lives a vote counts as 0, because denormal numbers are slow.
constexpr double kMostHalfLives = 400;
// The weight of a future vote grows without bound, so it is capped to stay finite as a float.
constexpr double kMostDoublings = 64;
constexpr double kLeastPreciseSum = 1e-7, kErrorOfRoughLog = 0.1;

double half_lives_between(Time from, Time to, Time half_life) {
  const auto span = static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
  return (to >= from ? static_cast<double>(span) : -static_cast<double>(-span)) / static_cast<double>(half_life);
}

double decay_over(double half_lives) { return half_lives > kMostHalfLives ? 0 : std::exp2(-half_lives); }

}  // namespace

DecayedCounts::DecayedCounts(const Cells& cells, const HalfLives& half_lives, Tables& tables, Tags tags,
                             bool discard_stored, ReadVotes read_votes)
    : cells_(cells),
      half_lives_(half_lives),
      read_votes_(std::move(read_votes)),
      counters_(tables, tags.counters),
      meta_(tables, tags.meta, [this](ByteWriter& out) {
        for (const auto& [vote, date] : ahead_) out.put(std::array<Time, 3>{vote.first, vote.second, date});
      }) {
  counters_.open(discard_stored);
  grow();
  if (discard_stored) return;
  meta_.load([this](ByteReader& in) {
    while (!in.done()) {
      const auto [time, item, date] = in.get<std::array<Time, 3>>();
      ahead_.emplace(std::pair(time, static_cast<ItemId>(item)), date);
    }
  });
  for (std::size_t count = 0; count < kCounts; ++count) find_leaders(count);
}

void DecayedCounts::grow() {
  counters_.grow(cells_.catalog().size());
  is_touched_.resize(counters_.size());
}

double DecayedCounts::score_at(Time time, std::size_t count) const {
  constexpr double kAboveAnyLogarithm = 1000;
  return kAboveAnyLogarithm + (count == kAllTime ? 0 : half_lives_between(kNever, time, half_lives_[count]));
}

double DecayedCounts::score(ItemId item, std::size_t count) const {
  const Counters& counters = counters_[item];
  if (counters.votes == 0) return 0;
  return score_at(counters.newest, count) +
         std::log2(count == kAllTime ? static_cast<double>(counters.votes) : counters.decayed[count]);
}

double DecayedCounts::votes_of(double score, std::size_t count) const {
  return score == 0 ? 0 : std::exp2(std::min(score - score_at(cells_.clock().present(), count), kMostDoublings));
}

bool DecayedCounts::leads(const Entry& left, const Entry& right) const {
  if (left.score != right.score) return left.score > right.score;
  return cells_.catalog().name(left.id) < cells_.catalog().name(right.id);
}

void DecayedCounts::count(ItemId item, Time time, int sign, Time present) {
  FRESHET_CHECK(sign > 0 || counters_[item].votes > 0);
  const Time date = date_of(item, time, sign, present);
  Counters& counters = counters_.edit(item);
  if (counters.votes == 0) counters.first = counters.newest = date;
  counters.first = std::min(counters.first, date);
  if ((counters.votes += sign) == 0) {
    counters = Counters();
  } else {
    decay_in(item, date, sign);
  }
  touch(item);
}

Time DecayedCounts::date_of(ItemId item, Time time, int sign, Time present) {
  if (sign > 0) {
    if (time <= present || ahead_.size() == kMostVotesAhead) return time;
    return ahead_.emplace(std::pair(time, item), present)->second;
  }
  const auto found = ahead_.find({time, item});
  return found == ahead_.end() ? time : ahead_.extract(found).mapped();
}

void DecayedCounts::decay_in(ItemId item, Time date, int sign) {
  Counters& counters = counters_.edit(item);
  bool imprecise = false;
  for (std::size_t count = 0; count < kAllTime; ++count) {
    const double age = half_lives_between(date, counters.newest, half_lives_[count]);
    double& sum = counters.decayed[count];
    const double before = age < 0 ? sum * decay_over(-age) : sum;
    sum = before + sign * (age < 0 ? 1 : decay_over(age));
    // After removing a vote that is far newer than the rest, the sum is mostly rounding error and must be recounted.
    imprecise = imprecise || sum < kLeastPreciseSum;
  }
  counters.newest = std::max(counters.newest, date);
  if (imprecise && (imprecise_.empty() || imprecise_.back() != item)) imprecise_.push_back(item);
}

void DecayedCounts::recount(ItemId item) {
  if (counters_[item].empty()) return;
  const Time first = std::exchange(counters_.edit(item), Counters()).first;
  std::erase_if(ahead_, [item](const auto& vote) { return vote.first.second == item; });
  read_votes_(item, [&](Time time) { count(item, time, +1, cells_.clock().present()); });
  counters_.edit(item).first = first;
}

void DecayedCounts::update() {
  while (!ahead_.empty() && ahead_.begin()->first.first <= cells_.clock().present()) {
    const auto due = ahead_.extract(ahead_.begin());
    const auto [time, item] = due.key();
    decay_in(item, time, +1);
    decay_in(item, due.mapped(), -1);
    touch(item);
  }
  sort_unique(imprecise_);
  for (const ItemId item : std::exchange(imprecise_, {})) recount(item);

  for (std::size_t count = 0; count < kCounts && !touched_.empty(); ++count) {
    rescore_touched(count);
    if (!leaders_[count].has_best(kSureLeaders)) find_leaders(count);
  }
  for (const ItemId item : touched_) is_touched_[item] = 0;
  touched_.clear();
}

void DecayedCounts::rescore_touched(std::size_t count) {
  Shortlist<Entry>& leaders = leaders_[count];
  for (const ItemId item : touched_) {
    // Most items are far below the leaders, and an approximate logarithm shows that at a fraction of the cost.
    const Counters& counters = counters_[item];
    const double votes = count == kAllTime ? static_cast<double>(counters.votes) : counters.decayed[count];
    if (score_at(counters.newest, count) + rough_log2(static_cast<float>(votes)) + kErrorOfRoughLog <
        leaders.floor.score)
      continue;
    const Entry entry{item, cells_.catalog().eligible(item) ? score(item, count) : 0};
    if (entry.score >= leaders.floor.score) rescored_.push_back(entry);
  }
  leaders.update_scores(
      rescored_, [this](const Entry& entry) { return is_touched_[entry.id] != 0; }, kLeaders,
      [this](const Entry& left, const Entry& right) { return leads(left, right); });
}

void DecayedCounts::find_leaders(std::size_t count) {
  std::vector<Entry> best;
  for (ItemId item = 0; item < cells_.catalog().size(); ++item) {
    if (!counters_[item].empty() && cells_.catalog().eligible(item)) best.push_back({item, score(item, count)});
  }
  const auto last = best.begin() + std::min(kLeaders, best.size());
  std::partial_sort(best.begin(), last, best.end(), std::bind_front(&DecayedCounts::leads, this));
  best.erase(last, best.end());

  leaders_[count].fill(best, kLeaders);
}

}  // namespace freshet
