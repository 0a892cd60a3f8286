#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// Gathers one subject's candidates from the sources that are on, and has them described. Each thread has its own.
class Blend {
 public:
  Blend(const RecommendSettings& settings, const Eligibility& eligibility);

  // Of all sources, on or off, so that one that is turned on again finds its weights.
  const FeatureSchema& schema() const { return schema_; }

  // For a subject with cells, after the request's signals and eligibility test were reset for it.
  const Candidates& gather(const ListRequest& request);
  // After `gather`, if that found any.
  const FeatureTable& describe(const ListRequest& request);

 private:
  FeatureSchema schema_;
  std::vector<std::unique_ptr<CandidateSource>> sources_;
  Candidates candidates_;
  std::vector<ItemId> allowed_;
  FeatureTable table_;
};

}  // namespace freshet
