#pragma once

#include "engine/ranking/evidence.h"
#include "engine/ranking/feature_table.h"

namespace freshet {

// Describes candidates to the ranker. Each feature is scaled to about 1 whatever the log's size or pace, so that one
// ranker serves every log. Each thread has its own.
class Describer {
 public:
  // The ranker's stored weights go by these numbers.
  enum Feature : std::uint8_t {
    // Logarithms of the tally's first six sums, in their order, and of two distances.
    kItemAge = 6,
    kArrivalGap,  // The time between the first vote for this item and that for the user's last.
    kTrend,       // One for each count.
    kSimilarShare = kTrend + DecayedCounts::kCounts,
    kAfterShare,
    kTaste,
    kLikeNow,
    kLikeLately,
    kMeanRating,
    kSeenBefore,
    kPopularityGap,
    kAgeGap,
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
    kFeatureCount,
  };
  static_assert(kFeatureCount == FeatureTable::kFeatures);

  Describer(const RankingSources& sources, const RecommendSettings& settings, const Evidence& evidence,
            const Eligibility& eligibility)
      : sources_(sources), settings_(settings), evidence_(evidence), eligibility_(eligibility) {}

  // What the ranker goes by before it has learned anything.
  static FeatureTable::Row starting_weights();

  void describe(const Subject& subject, std::span<const ItemId> candidates, Time now);
  const FeatureTable& features() const { return table_; }

 private:
  void describe_subject(const Subject& subject, Time now);
  void add_tallies(std::span<const ItemId> candidates);
  void add_popularity(std::span<const ItemId> candidates);
  void add_ages(std::span<const ItemId> candidates, Time now);
  void add_ratings(std::span<const ItemId> candidates);
  void take_logs(float* column, float floor, float gain, float scale, float offset) const;
  void add_tastes(const Subject& subject, std::span<const ItemId> candidates);

  const RankingSources& sources_;
  const RecommendSettings& settings_;
  const Evidence& evidence_;
  const Eligibility& eligibility_;

  FeatureTable table_;
  std::vector<ItemId> seed_items_;
  std::vector<float> idle_minutes_;

  NcfQuery query_;
};

}  // namespace freshet
