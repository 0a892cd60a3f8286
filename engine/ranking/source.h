#pragma once

#include "engine/ranking/candidates.h"
#include "engine/ranking/feature_schema.h"
#include "engine/ranking/feature_table.h"

namespace freshet {

// One subject's list, while it is being made.
struct ListRequest {
  const View& view;
  const Subject& subject;
  const Eligibility& eligibility;
  Signals& signals;  // Has the subject's seeds.
  Time now;
  bool scores_all = false;  // Every item that may be listed is a candidate, so no source need search for any.
};

// Puts candidates forward for the blend, and tells the ranker about all candidates, its own or not. Its constructor
// takes the FeatureSchema and adds its features. Each thread has its own of every source, so members can be scratch
// space; no result may depend on an earlier request.
class CandidateSource {
 public:
  virtual ~CandidateSource() = default;

  virtual void propose(const ListRequest& /*request*/, Candidates& /*candidates*/) {}
  // Asks the processor for what `describe` will read of these candidates, while the source before it is at work.
  virtual void prefetch(const ListRequest& /*request*/, std::span<const ItemId> /*items*/) const {}
  // After every source has proposed, and only if there are candidates.
  virtual void describe(const ListRequest& /*request*/, Candidates& /*candidates*/, FeatureTable& /*table*/) {}
};

}  // namespace freshet
