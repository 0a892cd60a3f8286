#include "engine/ranking/features.h"

#include "engine/ranking/rough.h"

namespace freshet {
namespace {

constexpr std::size_t kLogFeatures = 16, kTenDays = 3;
// Less than this many users is as good as none.
constexpr float kFewestUsers = 0.1F;

float minutes_between(Time from, Time to) {
  const Time half = to / 2 - from / 2;  // The whole could overflow.
  return std::max(0.0F, static_cast<float>(half)) * (2.0F / kMinute);
}

// 0 for no time, 1 for about a week.
float log_span(Time from, Time to) { return rough_log2(1 + minutes_between(from, to)) / 13; }

}  // namespace

Ranker::Features Describer::starting_weights() {
  Ranker::Features weights{};
  weights[Evidence::kSimilarNow] = weights[Evidence::kSimilarLately] = weights[Evidence::kAfterLast] = 0.5;
  weights[Evidence::kAfterRecent] = 1;
  weights[kTrend + kTenDays - 1] = weights[kTrend + kTenDays] = 0.5;
  return weights;
}

void Describer::describe(const Subject& subject, std::span<const ItemId> candidates, Time now) {
  count_ = candidates.size();
  if (features_.size() < count_) features_.resize(count_);
  add_counts(candidates, describe_subject(subject, now), now);
  add_standing(candidates);
  add_tastes(subject, candidates);
}

Ranker::Features Describer::describe_subject(const Subject& subject, Time now) const {
  const Trending& trending = *sources_.trending;
  Ranker::Features shared{};
  shared[kOne] = 1;
  const std::span<const Cell> recent = subject.recent;
  if (recent.empty()) return shared;
  shared[kHistorySize] = rough_log2(1 + static_cast<float>(recent.size())) / 5;
  // A list is made at the time of an event and used a little later, so the first minutes must look alike.
  shared[kIdleTime] = 2 * std::max(0.0F, log_span(recent.back().time, now) - 0.3F);
  const auto visit = std::ranges::lower_bound(recent, std::max(now, kNever + kHour) - kHour, {}, &Cell::time);
  shared[kVisitLength] = rough_log2(1 + static_cast<float>(recent.end() - visit)) / 4;
  float weight = 1, weights = 1e-6F;
  for (const Cell& seed : evidence_.seeds()) {
    const auto users = static_cast<float>(trending.users(seed.id, Trending::kAllTime));
    shared[kSeedPopularity] += weight * rough_log2(kFewestUsers + users) / 4;
    shared[kSeedAge] += weight * log_span(trending.first_chosen(seed.id), seed.time);
    shared[kSeedBurst] +=
        weight * rough_log2((1 + static_cast<float>(trending.users(seed.id, kTenDays))) / (1 + users)) / 2;
    weights += weight;
    weight *= 0.8F;
  }
  for (Feature mean : {kSeedPopularity, kSeedAge, kSeedBurst}) shared[mean] /= weights;
  return shared;
}

// The first features are each offset + scale * log2(floor + gain * count), which takes two vectors for a candidate.
void Describer::add_counts(std::span<const ItemId> candidates, const Ranker::Features& shared, Time now) {
  const Trending& trending = *sources_.trending;
  const std::span<const Cell> seeds = evidence_.seeds();
  const float has_seeds = seeds.empty() ? 0 : 1, has_age = settings_.sources.contains(BlendSource::kNew) ? 1 : 0;
  using Row = std::array<float, kLogFeatures>;
  Row floors = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, gains = {10, 10, 1, 200, 200, 200, 1, 1};
  Row scales = {0.33F, 0.25F, 0.33F, 0.33F, 0.33F, 0.33F, has_age * 2 / 13, has_seeds / 4};
  Row offsets = {0, 0, 0, 0, 0, 0, -2 * has_age, -2 * has_seeds};
  for (std::size_t speed = 0; speed < Trending::kSpeeds && settings_.sources.contains(BlendSource::kTrending);
       ++speed) {
    const auto leaders = trending.leaders(speed);
    const auto most_users = static_cast<float>(leaders.empty() ? 0 : trending.users(leaders.front().id, speed));
    floors[kTrend + speed] = kFewestUsers;
    gains[kTrend + speed] = 1;
    scales[kTrend + speed] = 0.25F;
    offsets[kTrend + speed] = 0.75F - rough_log2(kFewestUsers + most_users) / 4;
  }
  const auto last_arrival = static_cast<float>(seeds.empty() ? 0 : seeds.front().id);
  for (std::size_t at = 0; at < count_; ++at) {
    Ranker::Features& features = features_[at] = shared;
    std::ranges::copy(evidence_.tally(candidates[at]), features.begin());
    features[kItemAge] = minutes_between(trending.first_chosen(candidates[at]), now);
    features[kArrivalGap] = std::abs(static_cast<float>(candidates[at]) - last_arrival);
    for (std::size_t speed = 0; speed < Trending::kSpeeds; ++speed) {
      features[kTrend + speed] = static_cast<float>(trending.users(candidates[at], speed));
    }
  }
  // In a loop of its own, since a vector load would wait for the small stores above.
  for (Ranker::Features& features : std::span(features_).first(count_)) {
    for (std::size_t at = 0; at < kLogFeatures; ++at)
      features[at] = offsets[at] + scales[at] * rough_log2(floors[at] + gains[at] * features[at]);
    features[kPopularityGap] = has_seeds * 2 *
                               std::abs(features[kTrend + Trending::kAllTime] - offsets[kTrend + Trending::kAllTime] -
                                        shared[kSeedPopularity]);
    features[kAgeGap] = has_seeds * has_age * std::abs(features[kItemAge] + 2 - 2 * shared[kSeedAge]);
    features[kSeedPopularity] += has_seeds * offsets[kTrend + Trending::kAllTime];
  }
}

// How a candidate stands beside the others, and in the ratings.
void Describer::add_standing(std::span<const ItemId> candidates) {
  const Interactions& cells = *sources_.cells;
  float best_similar = 1e-6F, best_after = 1e-6F;
  for (ItemId item : candidates) {
    best_similar = std::max(best_similar, evidence_.tally(item)[Evidence::kSimilarLately]);
    best_after = std::max(best_after, evidence_.tally(item)[Evidence::kAfterRecent]);
  }
  const float per_similar = 1 / best_similar, per_after = 1 / best_after;
  const float log_similar = rough_log2(1 + 10 * best_similar) / 4, log_after = rough_log2(1 + 200 * best_after) / 4;
  const std::optional<RatingScale> scale = cells.scale();
  const float per_rating =
      scale && scale->highest > scale->lowest ? 4.0F / static_cast<float>(scale->highest - scale->lowest) : 0;
  const auto mean_rating = static_cast<float>(cells.ratings().mean());
  for (std::size_t at = 0; at < count_; ++at) {
    Ranker::Features& features = features_[at];
    features[kSimilarShare] = per_similar * evidence_.tally(candidates[at])[Evidence::kSimilarLately];
    features[kAfterShare] = per_after * evidence_.tally(candidates[at])[Evidence::kAfterRecent];
    features[kBestSimilar] = log_similar;
    features[kBestAfter] = log_after;
    if (!settings_.repeat_after.empty()) features[kSeenBefore] = eligibility_.has_seen(candidates[at]) ? 1 : 0;
    if (per_rating == 0) continue;
    const ItemTotals& totals = cells.catalog().totals(candidates[at]);
    const auto ratings = static_cast<float>(totals.ratings);
    features[kMeanRating] = std::clamp(
        per_rating * (static_cast<float>(totals.rating_sum) - mean_rating * ratings) / (ratings + 3), -3.0F, 3.0F);
  }
}

void Describer::add_tastes(const Subject& subject, std::span<const ItemId> candidates) {
  const Ncf* ncf = sources_.ncf;
  if (ncf == nullptr || count_ == 0 || !settings_.sources.contains(BlendSource::kNcf) ||
      !load_taste(*ncf, subject, evidence_.seeds(), query_))
    return;
  for (std::vector<float>& scores : tastes_) scores.resize(count_);
  seed_items_.clear();
  for (const Cell& seed : evidence_.seeds()) seed_items_.push_back(seed.id);
  ncf->score(query_, candidates, tastes_[0]);
  ncf->likeness(query_, seed_items_, candidates, tastes_[1], tastes_[2]);
  // Standardised, since the scale of NCF's scores depends on the model and the loss.
  for (std::size_t which = 0; which < tastes_.size(); ++which) {
    double sum = 0, squares = 0;
    for (double score : tastes_[which]) {
      sum += score;
      squares += score * score;
    }
    const double mean = sum / static_cast<double>(count_);
    const double scale = 1 / std::sqrt(std::max(squares / static_cast<double>(count_) - mean * mean, 0.0) + 1e-3);
    for (std::size_t at = 0; at < count_; ++at)
      features_[at][kTaste + which] = static_cast<float>((tastes_[which][at] - mean) * scale);
  }
}

}  // namespace freshet
