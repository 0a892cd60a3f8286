#include "engine/ranking/blend.h"

#include "engine/ranking/tune.h"

namespace freshet {
namespace {

// Each feature is scaled to about 1 whatever the log's size or pace, so that one ranker serves every log.
enum Feature : std::size_t {
  kSimilarNow,
  kSimilarLately,
  kSimilarShare,
  kVotes,
  kAfterLast,
  kAfterRecent,
  kAfterShare,
  kTrend,  // One for each speed.
  kItemAge = kTrend + Trending::kSpeeds,
  kMeanRating,
  kTaste,
  kSeenBefore,
  kPopularityGap,
  kAgeGap,
  kBurstGap,
  kArrivalGap,
  // The same for all of a subject's candidates.
  kOne,
  kHistorySize,
  kIdleTime,
  kVisitLength,
  kSeedPopularity,
  kSeedAge,
  kSeedBurst,
  kBestSimilar,
  kBestAfter,
  kLastStep,
  kFeatureCount,
};
static_assert(kFeatureCount <= Ranker::kFeatures);

// log2 of a positive number to within 0.01, from its bits. A list takes some thousands of them.
float rough_log2(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number);
  const float fraction = std::bit_cast<float>((bits & 0x007fffffU) | 0x3f800000U) - 1;
  return static_cast<float>(static_cast<int>(bits >> 23) - 127) + fraction * (1.3466F - 0.3466F * fraction);
}

// 0 for no time, 1 for about a week.
float log_span(Time from, Time to) {
  return rough_log2(1 + std::max(0.0F, static_cast<float>(to / 2 - from / 2)) / (30 * kSecond)) / 13;
}

}  // namespace

Ranker::Features Blend::starting_weights() {
  Ranker::Features weights{};
  weights[kSimilarNow] = weights[kSimilarLately] = weights[kAfterLast] = 0.5;
  weights[kAfterRecent] = 1;
  weights[kTrend + 2] = weights[kTrend + 3] = 0.5;
  return weights;
}

void Blend::gather(const Subject& subject, Time now) {
  candidates_.clear();
  nominated_by_.clear();
  if (uses(BlendSource::kChosenAfter)) evidence_.add_followers();
  if (uses(BlendSource::kNeighbors)) evidence_.add_item_neighbors();
  nominate_best(&Evidence::Tally::after_recent, TUNE("nafter", 40), Reason::kChosenAfter);
  nominate_best(&Evidence::Tally::similar_lately, TUNE("nsim", 30), Reason::kSimilar);
  if (uses(BlendSource::kTrending)) nominate_trending();
  if (uses(BlendSource::kNew)) {
    const std::span<const ItemId> newcomers = sources_.trending->newcomers();
    for (ItemId item : newcomers.last(std::min<std::size_t>(TUNE("nnew", 8), newcomers.size())))
      nominate(item, Reason::kNew);
  }
  if (!settings_.repeat_after.empty()) {
    for (const Cell& seed : evidence_.seeds()) nominate(seed.id, Reason::kTaste);
  }
  score_by_taste(subject);
  describe_candidates(describe_subject(subject, now), now);
}

// True if the item is a candidate, now or from before.
bool Blend::nominate(ItemId item, Reason reason) {
  if (!eligibility_.allows(item)) return false;
  if (std::exchange(evidence_.tally(item).listed, 1) == 0) {
    sources_.trending->prefetch(item);
    candidates_.push_back(item);
    nominated_by_.push_back(reason);
  }
  return true;
}

void Blend::nominate_best(float Evidence::Tally::*strength, std::size_t count, Reason reason) {
  ranked_.clear();
  for (const Evidence::Tally& tally : evidence_.tallies()) {
    // Positive floats order as their bits do.
    if (tally.*strength > 0 && eligibility_.allows(tally.item)) {
      ranked_.push_back(std::uint64_t{std::bit_cast<std::uint32_t>(tally.*strength)} << 32 | tally.item);
    }
  }
  count = std::min(std::max(count, settings_.k), ranked_.size());
  std::nth_element(ranked_.begin(), ranked_.begin() + count, ranked_.end(), std::greater{});
  for (std::uint64_t entry : std::span(ranked_).first(count)) nominate(static_cast<ItemId>(entry), reason);
}

void Blend::nominate_trending() {
  for (std::size_t speed = 0; speed < Trending::kSpeeds; ++speed) {
    std::size_t wanted = TUNE("ntrend", 16);
    for (const Trending::Entry& leader : sources_.trending->leaders(speed)) {
      if (nominate(leader.id, Reason::kTrending) && --wanted == 0) break;
    }
  }
}

// NCF's scores, standardised over the candidates, since their scale depends on the model and the loss.
void Blend::score_by_taste(const Subject& subject) {
  tastes_.assign(candidates_.size(), 0);
  if (sources_.ncf == nullptr || !uses(BlendSource::kNcf) ||
      !load_taste(*sources_.ncf, subject, evidence_.seeds(), query_))
    return;
  sources_.ncf->score(query_, candidates_, tastes_);
  double sum = 0, squares = 0;
  for (double taste : tastes_) {
    sum += taste;
    squares += taste * taste;
  }
  const auto count = static_cast<double>(tastes_.size());
  const double mean = sum / count, scale = 1 / std::sqrt(std::max(squares / count - mean * mean, 0.0) + 1e-3);
  for (float& taste : tastes_) taste = static_cast<float>((taste - mean) * scale);
}

Ranker::Features Blend::describe_subject(const Subject& subject, Time now) {
  const Trending& trending = *sources_.trending;
  Ranker::Features shared{};
  shared[kOne] = 1;
  if (subject.recent.empty()) return shared;
  const std::span<const Cell> recent = subject.recent;
  shared[kHistorySize] = rough_log2(1 + static_cast<float>(recent.size())) / 5;
  shared[kIdleTime] = 2 * log_span(recent.back().time, now);
  if (recent.size() > 1) shared[kLastStep] = log_span(recent[recent.size() - 2].time, recent.back().time);
  const auto visit = std::ranges::lower_bound(recent, std::max(now, kNever + kHour) - kHour, {}, &Cell::time);
  shared[kVisitLength] = rough_log2(1 + static_cast<float>(recent.end() - visit)) / 4;
  float weight = 1, weights = 1e-6F;
  for (const Cell& seed : evidence_.seeds()) {
    const auto users = static_cast<float>(trending.users(seed.id, Trending::kAllTime));
    shared[kSeedPopularity] += weight * rough_log2(1 + users) / 4;
    shared[kSeedAge] += weight * log_span(trending.first_chosen(seed.id), seed.time);
    shared[kSeedBurst] += weight * rough_log2((1 + static_cast<float>(trending.users(seed.id, 3))) / (1 + users)) / 2;
    weights += weight;
    weight *= TUNE("dseed", 0.8);
  }
  for (Feature mean : {kSeedPopularity, kSeedAge, kSeedBurst}) shared[mean] /= weights;
  return shared;
}

void Blend::describe_candidates(const Ranker::Features& shared, Time now) {
  const Trending& trending = *sources_.trending;
  const Interactions& cells = *sources_.cells;
  float best_similar = 1e-6F, best_after = 1e-6F;
  for (ItemId item : candidates_) {
    best_similar = std::max(best_similar, evidence_.tally(item).similar_lately);
    best_after = std::max(best_after, evidence_.tally(item).after_recent);
  }
  const float floor = TUNE("tfloor", 0.1);
  std::array<float, Trending::kSpeeds> top_trend{};
  for (std::size_t speed = 0; speed < Trending::kSpeeds; ++speed) {
    const auto leaders = trending.leaders(speed);
    top_trend[speed] =
        rough_log2(floor + (leaders.empty() ? 0 : static_cast<float>(trending.users(leaders.front().id, speed))));
  }
  const std::optional<RatingScale> scale = cells.scale();
  const float per_rating =
      scale && scale->highest > scale->lowest ? 4.0F / static_cast<float>(scale->highest - scale->lowest) : 0;
  const auto mean_rating = static_cast<float>(cells.ratings().mean());
  const float has_seeds = evidence_.seeds().empty() ? 0 : 1, has_trend = uses(BlendSource::kTrending) ? 1 : 0;
  const float last_arrival = evidence_.seeds().empty() ? 0 : static_cast<float>(evidence_.seeds().front().id);

  if (features_.size() < candidates_.size()) features_.resize(candidates_.size());
  for (std::size_t at = 0; at < candidates_.size(); ++at) {
    const ItemId item = candidates_[at];
    const Evidence::Tally& tally = evidence_.tally(item);
    const ItemTotals& totals = cells.catalog().totals(item);
    Ranker::Features& features = features_[at] = shared;
    features[kSimilarNow] = rough_log2(1 + 10 * tally.similar_now) / 3;
    features[kSimilarLately] = rough_log2(1 + 10 * tally.similar_lately) / 4;
    features[kSimilarShare] = tally.similar_lately / best_similar;
    features[kVotes] = rough_log2(1 + static_cast<float>(tally.votes)) / 3;
    features[kAfterLast] = rough_log2(1 + 200 * tally.after_last) / 3;
    features[kAfterRecent] = rough_log2(1 + 200 * tally.after_recent) / 3;
    features[kAfterShare] = tally.after_recent / best_after;
    features[kBestSimilar] = rough_log2(1 + 10 * best_similar) / 4;
    features[kBestAfter] = rough_log2(1 + 200 * best_after) / 4;
    for (std::size_t speed = 0; speed < Trending::kSpeeds; ++speed) {
      features[kTrend + speed] =
          has_trend *
          ((rough_log2(floor + static_cast<float>(trending.users(item, speed))) - top_trend[speed]) / 4 + 0.75F);
    }
    const float age = log_span(trending.first_chosen(item), now),
                popularity = rough_log2(1 + static_cast<float>(totals.users));
    const float burst = (rough_log2(1 + static_cast<float>(trending.users(item, 3))) - popularity) / 2;
    if (uses(BlendSource::kNew)) features[kItemAge] = 2 * (age - 1);
    features[kMeanRating] = std::clamp(
        per_rating * (static_cast<float>(totals.rating_sum) - mean_rating * static_cast<float>(totals.ratings)) /
            (static_cast<float>(totals.ratings) + 3),
        -3.0F, 3.0F);
    features[kTaste] = tastes_[at];
    features[kSeenBefore] = eligibility_.has_seen(item) ? 1 : 0;
    features[kPopularityGap] = has_seeds * std::abs(popularity / 4 - shared[kSeedPopularity]) * 2;
    features[kAgeGap] = has_seeds * std::abs(age - shared[kSeedAge]) * 2;
    features[kBurstGap] = has_seeds * std::abs(burst - shared[kSeedBurst]);
    features[kArrivalGap] =
        TUNE("arrival", 1) * has_seeds * (rough_log2(1 + std::abs(static_cast<float>(item) - last_arrival)) / 4 - 2);
    features[kSeedPopularity] -= has_seeds * top_trend[Trending::kAllTime] / 4;
  }
}

Reason Blend::reason(std::size_t candidate) const {
  const Ranker::Features& features = features_[candidate];
  const float similar = features[kSimilarShare], after = features[kAfterShare];
  // A faint link to the user's items is not why a trending item is there.
  if (std::max(similar, after) < 0.2F) return nominated_by_[candidate];
  return similar >= after ? Reason::kSimilar : Reason::kChosenAfter;
}

}  // namespace freshet
