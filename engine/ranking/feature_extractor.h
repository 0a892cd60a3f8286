#pragma once

#include "engine/ranking/evidence.h"
#include "engine/ranking/feature_schema.h"
#include "engine/ranking/feature_table.h"

namespace freshet {

// Computes ranker features for all candidates, whichever source proposed them. The constructor takes the FeatureSchema
// and adds the names of its features. Each thread has its own instance, so members can be scratch space. No result may
// depend on an earlier list or on another extractor.
//
// The constants that scale or shift a feature only bring its magnitude near 1. Changing one changes the meaning of the
// stored weights, so the feature then needs a new name.
class FeatureExtractor {
 public:
  virtual ~FeatureExtractor() = default;

  // If this returns true, the extractor is skipped for a subject without cells.
  virtual bool needs_history() const { return true; }
  // Prefetches what `describe` will read. It is called just before the previous extractor runs.
  virtual void prefetch(Evidence& /*evidence*/, std::span<const ItemId> /*items*/) const {}
  // Writes the features of one or more candidates into the table. A feature that is not written is 0.
  virtual void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) = 0;
};

// In averages over the seeds, each seed weighs this much relative to the next newer one.
inline constexpr float kSeedDecay = 0.8F;
// Divisors start from this value, so that they are never 0.
inline constexpr float kTinyDivisor = 1e-6F;

}  // namespace freshet
