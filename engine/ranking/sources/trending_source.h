#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// The leaders of each decayed count, and how popular each candidate is beside them and beside the seeds.
class TrendingSource final : public CandidateSource {
 public:
  explicit TrendingSource(FeatureSchema& schema);

  void propose(const ListRequest& request, Candidates& candidates) override;
  void prefetch(const ListRequest& request, std::span<const ItemId> items) const override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  // Where a filter lets few of the leaders through.
  void propose_within_filter(const ListRequest& request, Candidates& candidates);
  void describe_seeds(const ListRequest& request, FeatureTable& table) const;

  const std::array<std::size_t, DecayedCounts::kCounts> trends_;
  const std::size_t popularity_gap_, seed_popularity_, seed_burst_;
  std::vector<float> idle_minutes_;
  std::vector<std::pair<std::uint32_t, ItemId>> most_used_;
};

}  // namespace freshet
