#include "engine/ranking/blend.h"

#include "engine/ranking/rough.h"

namespace freshet {

void Blend::gather(const Subject& subject, Time now) {
  candidates_.clear();
  nominated_by_.clear();
  listed_.reset(sources_.cells->catalog().size());
  if (settings_.sources.contains(BlendSource::kChosenAfter)) evidence_.add_followers();
  if (settings_.sources.contains(BlendSource::kNeighbors)) evidence_.add_item_neighbors();
  allowed_.assign(evidence_.mentioned().begin(), evidence_.mentioned().end());
  allowed_.resize(eligibility_.keep_allowed(allowed_));
  nominate_best(Evidence::kAfterRecent, 64, Reason::kChosenAfter);
  nominate_best(Evidence::kSimilarLately, 16, Reason::kSimilar);
  if (settings_.sources.contains(BlendSource::kTrending)) nominate_trending();
  const auto nominate = [this](ItemId item, Reason reason) {
    if (eligibility_.allows(item)) enlist(item, reason);
  };
  if (settings_.sources.contains(BlendSource::kNew)) {
    for (ItemId item : sources_.trending->newcomers()) nominate(item, Reason::kNew);
  }
  if (!settings_.repeat_after.empty()) {
    for (const Cell& seed : evidence_.seeds()) nominate(seed.id, Reason::kTaste);
  }
  describer_.describe(subject, candidates_, now);
}

void Blend::enlist(ItemId item, Reason reason) {
  if (!listed_.insert(item)) return;
  sources_.trending->prefetch(item);
  candidates_.push_back(item);
  nominated_by_.push_back(reason);
}

void Blend::nominate_best(Evidence::Sum strength, std::size_t count, Reason reason) {
  count = std::max(count, settings_.k);
  strengths_.resize(allowed_.size());
  std::ranges::transform(allowed_, strengths_.begin(), [&](ItemId item) { return evidence_.tally(item)[strength]; });
  const float enough = std::max(rough_cutoff(strengths_, count), 1e-30F);
  // Where many tie at the cutoff, those that the newest items mention come first.
  const std::size_t most = candidates_.size() + 2 * count;
  for (std::size_t at = 0; at < allowed_.size(); ++at) {
    if (strengths_[at] >= enough && (candidates_.size() < most || strengths_[at] > 1.07F * enough))
      enlist(allowed_[at], reason);
  }
}

void Blend::nominate_trending() {
  for (std::size_t speed = 0; speed < Trending::kSpeeds; ++speed) {
    std::size_t wanted = 12;
    for (const Trending::Entry& leader : sources_.trending->leaders(speed)) {
      if (!eligibility_.allows(leader.id)) continue;
      enlist(leader.id, Reason::kTrending);
      if (--wanted == 0) break;
    }
  }
}

Reason Blend::reason(std::size_t candidate) const {
  const float similar = features()[candidate][Describer::kSimilarShare],
              after = features()[candidate][Describer::kAfterShare];
  // A faint link to the user's items is not why a trending item is there.
  if (std::max(similar, after) < 0.2F) return nominated_by_[candidate];
  return similar >= after ? Reason::kSimilar : Reason::kChosenAfter;
}

}  // namespace freshet
