#pragma once

#include "engine/ranking/feature_extractor.h"
#include "engine/ranking/source.h"

namespace freshet {

// Gathers one subject's candidates from the sources that are on, and has the extractors describe them. Each thread has
// its own.
class Blend {
 public:
  Blend(const RecommendSettings& settings, Evidence& evidence);

  // Of all extractors, on or off, so that one that is turned on again finds its weights.
  const FeatureSchema& schema() const { return schema_; }

  // After the evidence was reset. What boosts bring in is a candidate too, whatever the
  // sources say.
  std::span<const ItemId> gather(std::span<const ItemId> boosted = {});
  // After `gather`, if that found any.
  const FeatureTable& describe() { return describe(candidates_.items()); }
  // One or more items in place of the candidates.
  const FeatureTable& describe(std::span<const ItemId> items);
  // After `describe`.
  Reason reason_for(std::size_t candidate) const {
    return table_.reason_for(candidate, candidates_.proposed_for(candidate));
  }

 private:
  bool can_use(const auto& part) const { return !evidence_.subject().recent.empty() || !part.needs_history(); }

  Evidence& evidence_;
  FeatureSchema schema_;
  std::vector<std::unique_ptr<CandidateSource>> sources_;
  std::vector<std::unique_ptr<FeatureExtractor>> extractors_;
  Candidates candidates_;
  std::vector<ItemId> allowed_;
  FeatureTable table_;
};

}  // namespace freshet
