#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// What holds for all of a subject's candidates: how long the history is, how long the visit, and how long ago.
class VisitSource final : public CandidateSource {
 public:
  explicit VisitSource(FeatureSchema& schema);

  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  const std::size_t one_, history_size_, idle_time_, visit_length_;
};

}  // namespace freshet
