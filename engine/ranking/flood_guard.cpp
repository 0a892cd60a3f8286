#include "engine/ranking/flood_guard.h"

namespace freshet {
namespace {

constexpr std::size_t kComparedLeaders = 9;
// New users may plausibly choose an item this many times as often as established users do.
constexpr double kMostNewcomerBias = 4;
// New users alone can take an item to this share of the leader's votes, or to this many votes if that is more.
constexpr double kAllowedShareOfLeader = 0.25, kAllowedVotes = 2;

}  // namespace

FloodGuard::FloodGuard(const Trending& trending) : trending_(trending), count_(trending.best_count()) {
  const std::span<const DecayedCounts::Entry> leaders = trending.established().leaders(count_);
  if (leaders.size() < kComparedLeaders) return;
  // Use the median ratio, because the flood may target one of the leaders.
  std::array<double, kComparedLeaders> gaps{};
  for (std::size_t at = 0; at < gaps.size(); ++at)
    gaps[at] = trending.everyone().score(leaders[at].id, count_) - leaders[at].score;
  std::ranges::nth_element(gaps, gaps.begin() + gaps.size() / 2);
  votes_per_established_ = std::exp2(std::clamp(gaps[gaps.size() / 2], 0.0, 64.0));
  allowance_ = std::max(kAllowedVotes, kAllowedShareOfLeader * votes_per_established_ *
                                           trending.established().votes_of(leaders[0].score, count_));
}

float FloodGuard::trusted_share(ItemId item) const {
  if (votes_per_established_ == 0) return 1;
  const double votes = trending_.everyone().votes(item, count_);
  if (votes <= allowance_) return 1;
  const double trusted =
      allowance_ + kMostNewcomerBias * votes_per_established_ * trending_.established().votes(item, count_);
  return static_cast<float>(std::min(1.0, trusted / votes));
}

}  // namespace freshet
