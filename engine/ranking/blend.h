#pragma once

#include "engine/ranking/feature_extractor.h"
#include "engine/ranking/source.h"

namespace freshet {

// Gathers candidates for one subject from the enabled sources, and has the extractors compute their features. Each
// thread has its own.
class Blend {
 public:
  Blend(const RecommendSettings& settings, Evidence& evidence);

  // Returns whether a source or an extractor may be asked about the evidence's subject.
  static bool can_use(const auto& part, const Evidence& evidence) {
    return !evidence.subject().recent.empty() || !part.needs_history();
  }

  // The schema includes disabled extractors too, so that their weights are still there when they are enabled again.
  const FeatureSchema& schema() const { return schema_; }

  // Call this after resetting the evidence. The `boosted` items become candidates even if no source proposes them.
  std::span<const ItemId> gather(std::span<const ItemId> boosted = {});
  // Computes the features of the candidates. Call it only after a `gather` that found some.
  const FeatureTable& describe() { return describe(candidates_.items()); }
  // Computes the features of the given items instead. There must be at least one.
  const FeatureTable& describe(std::span<const ItemId> items);
  // Call this after `describe`.
  Reason reason_for(std::size_t candidate) const {
    return table_.reason_for(candidate, candidates_.proposed_for(candidate));
  }

 private:
  Evidence& evidence_;
  FeatureSchema schema_;
  std::vector<std::unique_ptr<CandidateSource>> sources_;
  std::vector<std::unique_ptr<FeatureExtractor>> extractors_;
  Candidates candidates_;
  std::vector<ItemId> allowed_;
  FeatureTable table_;
};

}  // namespace freshet
