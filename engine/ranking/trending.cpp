#include "engine/ranking/trending.h"

#include <cmath>

namespace freshet {
namespace {

constexpr std::size_t kLeaders = Trending::kSureLeaders + 32, kNewcomers = 8;
// A landmark moves after this many half-lives, long before a double would overflow.
constexpr double kHalfLivesPerLandmark = 512;

bool trends_more(const Trending::Entry& left, const Trending::Entry& right) {
  return left.score != right.score ? left.score > right.score : left.id < right.id;
}

double half_lives_between(Time from, Time to, Time half_life) {
  return static_cast<double>(static_cast<__int128>(to) - from) / static_cast<double>(half_life);
}

// Subnormal numbers are slow, and such a vote no longer matters.
double without_dust(double votes) { return votes < 0x1p-400 ? 0 : votes; }

}  // namespace

Trending::Trending(const Interactions& cells, Time half_life, Tables& tables, bool discard_stored)
    : cells_(cells),
      heat_(tables, TableTag::kTrending),
      meta_(tables, TableTag::kTrendingMeta, [this](ByteWriter& out) {
        out.put(now_);
        out.put(landmarks_);
        out.put(gains_);
        out.put_all(newcomers_);
      }) {
  if (half_life != 0) {
    const auto distance = [half_life](Time other) {
      return std::abs(std::log(half_lives_between(0, other, half_life)));
    };
    fixed_speed_ = std::ranges::min_element(half_lives_, {}, distance) - half_lives_.begin();
    half_lives_[*fixed_speed_] = half_life;
  }
  heat_.open(discard_stored);
  grow();
  if (!discard_stored) {
    meta_.load([this](ByteReader& in) {
      in.get(now_);
      in.get(landmarks_);
      in.get(gains_);
      in.get_all(newcomers_);
    });
  }
  rescaled_.fill(true);
  update();
}

double Trending::vote(Time time, std::size_t speed) const {
  if (speed == kAllTime) return 1;
  const double exponent = half_lives_between(landmarks_[speed], time, half_lives_[speed]);
  return exponent < -400 ? 0 : std::exp2(exponent);
}

void Trending::advance_to(Time now) {
  if (now <= now_) return;
  const bool first = std::exchange(now_, now) == kNever;
  for (std::size_t speed = 0; speed < kAllTime; ++speed) {
    const double passed = half_lives_between(landmarks_[speed], now, half_lives_[speed]);
    if (!first && passed < kHalfLivesPerLandmark) continue;
    landmarks_[speed] = now;
    rescaled_[speed] = true;
    const double factor = std::exp2(-passed);
    for (ItemId item = 0; item < heat_.size(); ++item) {
      if (const double votes = heat_[item].votes[speed]; votes != 0)
        heat_.edit(item).votes[speed] = without_dust(votes * factor);
    }
  }
}

void Trending::count(const Cell& cell, int sign) {
  if (cell.disliked()) return;
  advance_to(cells_.newest_time());
  Heat& heat = heat_.edit(cell.id);
  if (heat.users == 0) {
    if (newcomers_.size() == kNewcomers) newcomers_.erase(newcomers_.begin());
    newcomers_.push_back(cell.id);
  }
  if (heat.users == 0 || cell.time < heat.first_chosen) heat.first_chosen = cell.time;
  for (std::size_t speed = 0; speed < kSpeeds; ++speed) {
    const double change = vote(cell.time, speed), votes = heat.votes[speed] + sign * change;
    // What is left after taking back a vote far newer than the rest is rounding error.
    heat.votes[speed] = votes < change * 1e-12 ? 0 : votes;
  }
  if ((heat.users += sign) == 0) heat = Heat();
  touched_.push_back(cell.id);
}

void Trending::note_first_choice(ItemId item) {
  for (std::size_t speed = 0; speed < kSpeeds; ++speed) {
    const std::span<const Entry> top = leaders(speed).first(std::min<std::size_t>(20, leaders(speed).size()));
    const auto found = std::ranges::find(top, item, &Entry::id);
    gains_[speed] = 0.999 * gains_[speed] + (found == top.end() ? 0 : 1 / std::log2(2 + (found - top.begin())));
  }
}

std::size_t Trending::best_speed() const {
  return fixed_speed_.value_or(std::ranges::max_element(gains_) - gains_.begin());
}

void Trending::update() {
  advance_to(cells_.newest_time());
  sort_unique(touched_);
  for (std::size_t speed = 0; speed < kSpeeds; ++speed) {
    to_now_[speed] = now_ == kNever ? 1 : 1 / vote(now_, speed);
    const bool rescaled = std::exchange(rescaled_[speed], false);
    if (!rescaled) offer_touched(speed);
    if (rescaled || !leaders_[speed].has_best(kSureLeaders)) find_leaders(speed);
  }
  touched_.clear();
}

void Trending::offer_touched(std::size_t speed) {
  Shortlist<Entry>& leaders = leaders_[speed];
  // An offer searches the list, which most items of a large round neither stand in nor can enter.
  const bool many = touched_.size() > 16;
  if (many) {
    is_leader_.reset(heat_.size());
    for (const Entry& leader : leaders.entries) is_leader_.insert(leader.id);
  }
  for (const ItemId item : touched_) {
    const Entry entry{item, cells_.catalog().eligible(item) ? heat_[item].votes[speed] : 0};
    if (!many || entry.score >= leaders.floor.score || is_leader_.contains(item))
      leaders.offer(entry, kLeaders, trends_more);
  }
}

void Trending::find_leaders(std::size_t speed) {
  std::vector<Entry> best;
  for (ItemId item = 0; item < heat_.size(); ++item) {
    if (heat_[item].votes[speed] > 0 && cells_.catalog().eligible(item))
      best.push_back({item, heat_[item].votes[speed]});
  }
  const auto last = best.begin() + std::min(kLeaders, best.size());
  std::partial_sort(best.begin(), last, best.end(), trends_more);
  best.erase(last, best.end());
  leaders_[speed].fill(best, kLeaders);
}

}  // namespace freshet
