#pragma once

#include "engine/ranking/evidence.h"
#include "engine/ranking/feature_schema.h"
#include "engine/ranking/feature_table.h"

namespace freshet {

// Tells the ranker about all candidates, whoever proposed them. Its constructor takes the FeatureSchema and adds the
// names of its features. Each thread has its own of every extractor, so members can be scratch space; no result may
// depend on an earlier list, or on another extractor.
//
// The numbers that multiply or shift a feature only bring it near 1 in size. Changing one changes what the stored
// weights mean, so the feature then needs a new name.
class FeatureExtractor {
 public:
  virtual ~FeatureExtractor() = default;

  // Whether it has nothing to say of a subject without cells.
  virtual bool needs_history() const { return true; }
  // Asks the processor for what `describe` will read, while the extractor before it is at work.
  virtual void prefetch(Evidence& /*evidence*/, std::span<const ItemId> /*items*/) const {}
  // For one or more candidates. A feature that it leaves out is 0.
  virtual void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) = 0;
};

// For averages over the seeds: what is left of a seed's weight for each newer one.
inline constexpr float kSeedDecay = 0.8F;
// A divisor that would otherwise be 0 starts from this.
inline constexpr float kTinyDivisor = 1e-6F;

}  // namespace freshet
