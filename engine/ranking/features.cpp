#include "engine/ranking/features.h"

#include "engine/ranking/rough.h"

namespace freshet {
namespace {

constexpr std::size_t kTenDays = 3;
// Less than this many users is as good as none.
constexpr float kFewestUsers = 0.1F;

float minutes_between(Time from, Time to) {
  const Time half = to / 2 - from / 2;  // The whole could overflow.
  return std::max(0.0F, static_cast<float>(half)) * (2.0F / kMinute);
}

// 0 for no time, 1 for about a week.
float log_span(Time from, Time to) { return rough_log2(1 + minutes_between(from, to)) / 13; }

float decay_per_minute(const DecayedCounts& counts, std::size_t count) {
  return -static_cast<float>(kMinute) / static_cast<float>(counts.half_life(count));
}

// An item that no established user has yet goes by the others.
const DecayedCounts::Tally& tally_of(const Trending& trending, ItemId item) {
  const DecayedCounts::Tally& tally = trending.established()[item];
  return tally.empty() ? trending.everyone()[item] : tally;
}

}  // namespace

FeatureTable::Row Describer::starting_weights() {
  FeatureTable::Row weights{};
  weights[Evidence::kSimilarNow] = weights[Evidence::kSimilarLately] = weights[Evidence::kAfterLast] = 0.5;
  weights[Evidence::kAfterRecent] = 1;
  weights[kTrend + kTenDays - 1] = weights[kTrend + kTenDays] = 0.5;
  return weights;
}

void Describer::describe(const Subject& subject, std::span<const ItemId> candidates, Time now) {
  for (const ItemId item : candidates) prefetch_line(&sources_.trending->established()[item]);
  table_.reset(candidates.size());
  if (candidates.empty()) return;
  describe_subject(subject, now);
  add_tallies(candidates);
  add_popularity(candidates);
  add_ages(candidates, now);
  add_ratings(candidates);
  add_tastes(subject, candidates);
  if (settings_.repeat_after.empty()) return;
  std::ranges::transform(candidates, table_.add_column(kSeenBefore),
                         [this](ItemId item) { return eligibility_.has_seen(item) ? 1.0F : 0.0F; });
}

void Describer::describe_subject(const Subject& subject, Time now) {
  FeatureTable::Row& shared = table_.shared();
  shared[kOne] = 1;
  const std::span<const Cell> recent = subject.recent;
  if (recent.empty()) return;
  shared[kHistorySize] = rough_log2(1 + static_cast<float>(recent.size())) / 5;
  // A list is made at the time of an event and used a little later, so the first minutes must look alike.
  shared[kIdleTime] = 2 * std::max(0.0F, log_span(recent.back().time, now) - 0.3F);
  const auto visit = std::ranges::lower_bound(recent, std::max(now, kNever + kHour) - kHour, {}, &Cell::time);
  shared[kVisitLength] = rough_log2(1 + static_cast<float>(recent.end() - visit)) / 4;
  const DecayedCounts& counts = sources_.trending->established();
  const Time present = sources_.cells->clock().present();
  float weight = 1, weights = 1e-6F;
  for (const Cell& seed : evidence_.seeds()) {
    const DecayedCounts::Tally& tally = tally_of(*sources_.trending, seed.id);
    const auto users = static_cast<float>(tally.votes);
    const float lately = static_cast<float>(tally.decayed[kTenDays]) *
                         rough_exp2(minutes_between(tally.newest, present) * decay_per_minute(counts, kTenDays));
    shared[kSeedPopularity] += weight * rough_log2(kFewestUsers + users) / 4;
    shared[kSeedAge] += weight * log_span(tally.first, seed.time);
    shared[kSeedBurst] += weight * rough_log2((1 + lately) / (1 + users)) / 2;
    weights += weight;
    weight *= 0.8F;
  }
  for (Feature mean : {kSeedPopularity, kSeedAge, kSeedBurst}) shared[mean] /= weights;
}

// Each count becomes offset + scale * log2(floor + gain * count).
void Describer::take_logs(float* column, float floor, float gain, float scale, float offset) const {
  for (float& value : std::span(column, table_.padded_size()))
    value = offset + scale * rough_log2(floor + gain * value);
}

void Describer::add_tallies(std::span<const ItemId> candidates) {
  constexpr std::array<float, kItemAge> kGains = {10, 10, 1, 200, 200, 200};
  std::array<float*, kItemAge> columns{};
  for (std::size_t sum = 0; sum < columns.size(); ++sum) columns[sum] = table_.add_column(sum);
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    const Evidence::Tally& tally = evidence_.tally(candidates[at]);
    for (std::size_t sum = 0; sum < columns.size(); ++sum) columns[sum][at] = tally[sum];
  }
  // How a candidate stands beside the others.
  const auto add_share = [&](Evidence::Sum sum, Feature share, Feature best) {
    const std::span<const float> values(columns[sum], table_.padded_size());
    std::int32_t most = std::bit_cast<std::int32_t>(1e-6F);  // As bits, which vectorises.
    for (const float value : values) most = std::max(most, std::bit_cast<std::int32_t>(value));
    const float per_most = 1 / std::bit_cast<float>(most);
    std::ranges::transform(values, table_.add_column(share), [per_most](float value) { return per_most * value; });
    table_.shared()[best] = rough_log2(1 + kGains[sum] * std::bit_cast<float>(most)) / 4;
  };
  add_share(Evidence::kSimilarLately, kSimilarShare, kBestSimilar);
  add_share(Evidence::kAfterRecent, kAfterShare, kBestAfter);
  for (std::size_t sum = 0; sum < columns.size(); ++sum)
    take_logs(columns[sum], 1, kGains[sum], sum == Evidence::kSimilarLately ? 0.25F : 0.33F, 0);
}

// Beside that of the leader of each count, and of the subject's own items.
void Describer::add_popularity(std::span<const ItemId> candidates) {
  if (!settings_.sources.contains(BlendSource::kTrending)) return;
  constexpr std::size_t kAllTime = DecayedCounts::kAllTime;
  const DecayedCounts& counts = sources_.trending->established();
  const Time present = sources_.cells->clock().present();
  std::array<float*, DecayedCounts::kCounts> columns{};
  for (std::size_t count = 0; count < columns.size(); ++count) columns[count] = table_.add_column(kTrend + count);
  idle_minutes_.assign(table_.padded_size(), 0);
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    const DecayedCounts::Tally& tally = counts[candidates[at]];
    idle_minutes_[at] = minutes_between(tally.newest, present);
    for (std::size_t count = 0; count < kAllTime; ++count)
      columns[count][at] = static_cast<float>(tally.decayed[count]);
    columns[kAllTime][at] = static_cast<float>(tally.votes);
  }
  for (std::size_t count = 0; count < kAllTime; ++count) {
    const float decay = decay_per_minute(counts, count), *const minutes = idle_minutes_.data();
    float* __restrict votes = columns[count];
    for (std::size_t at = 0; at < idle_minutes_.size(); ++at) votes[at] *= rough_exp2(decay * minutes[at]);
  }
  const auto offset_of = [&](std::size_t count) {
    const auto leaders = counts.leaders(count);
    const auto most_users = static_cast<float>(leaders.empty() ? 0 : counts.votes_of(leaders.front().score, count));
    return 0.75F - rough_log2(kFewestUsers + most_users) / 4;
  };
  for (std::size_t count = 0; count < columns.size(); ++count)
    take_logs(columns[count], kFewestUsers, 1, 0.25F, offset_of(count));
  if (evidence_.seeds().empty()) return;
  const float of_seeds = table_.shared()[kSeedPopularity] += offset_of(kAllTime);
  std::transform(columns.back(), columns.back() + table_.padded_size(), table_.add_column(kPopularityGap),
                 [of_seeds](float own) { return 2 * std::abs(own - of_seeds); });
}

void Describer::add_ages(std::span<const ItemId> candidates, Time now) {
  const DecayedCounts& counts = sources_.trending->established();
  const std::span<const Cell> seeds = evidence_.seeds();
  if (!seeds.empty()) {
    float* const gaps = table_.add_column(kArrivalGap);
    std::ranges::transform(
        candidates, gaps, [&counts, last = tally_of(*sources_.trending, seeds.front().id).first](ItemId item) {
          return minutes_between(std::min(counts[item].first, last), std::max(counts[item].first, last));
        });
    take_logs(gaps, 1, 1, 2.0F / 13, -2);
  }
  if (!settings_.sources.contains(BlendSource::kNew)) return;
  float* const ages = table_.add_column(kItemAge);
  std::ranges::transform(candidates, ages,
                         [&counts, now](ItemId item) { return minutes_between(counts[item].first, now); });
  take_logs(ages, 1, 1, 2.0F / 13, -2);
  if (seeds.empty()) return;
  std::transform(ages, ages + table_.padded_size(), table_.add_column(kAgeGap),
                 [of_seeds = 2 * table_.shared()[kSeedAge] - 2](float own) { return std::abs(own - of_seeds); });
}

void Describer::add_ratings(std::span<const ItemId> candidates) {
  const Interactions& cells = *sources_.cells;
  const std::optional<RatingScale> scale = cells.scale();
  if (!scale || scale->highest <= scale->lowest) return;
  const float per_rating = 4.0F / static_cast<float>(scale->highest - scale->lowest);
  const auto mean_rating = static_cast<float>(cells.mean_rating());
  std::ranges::transform(candidates, table_.add_column(kMeanRating), [&](ItemId item) {
    const ItemTotals& totals = cells.catalog().totals(item);
    const auto ratings = static_cast<float>(totals.ratings);
    return std::clamp(per_rating * (static_cast<float>(totals.rating_sum) - mean_rating * ratings) / (ratings + 3),
                      -3.0F, 3.0F);
  });
}

void Describer::add_tastes(const Subject& subject, std::span<const ItemId> candidates) {
  const Ncf* ncf = sources_.ncf;
  if (ncf == nullptr || !settings_.sources.contains(BlendSource::kNcf) ||
      !load_taste(*ncf, subject, evidence_.seeds(), query_))
    return;
  seed_items_.clear();
  for (const Cell& seed : evidence_.seeds()) seed_items_.push_back(seed.id);
  ncf->prefetch_items(seed_items_);
  const auto column_for = [&](Feature feature) { return std::span(table_.add_column(feature), candidates.size()); };
  const std::array columns = {column_for(kTaste), column_for(kLikeNow), column_for(kLikeLately)};
  ncf->score(query_, candidates, columns[0]);
  ncf->likeness(query_, seed_items_, candidates, columns[1], columns[2]);
  // Standardised, since the scale of NCF's scores depends on the model and the loss.
  const float per_candidate = 1 / static_cast<float>(candidates.size());
  for (const std::span<float> scores : columns) {
    const float mean = per_candidate * sum_of(scores.data(), table_.padded_size());
    for (float& score : scores) score -= mean;
    const float scale = 1 / std::sqrt(per_candidate * dot(scores.data(), scores.data(), table_.padded_size()) + 1e-3F);
    for (float& score : scores) score *= scale;
  }
}

}  // namespace freshet
