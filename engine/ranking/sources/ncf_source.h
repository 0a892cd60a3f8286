#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// How well each candidate's embedding fits the subject's, and the seeds'. It proposes nothing, which spares a search of
// the catalogue.
class NcfSource final : public CandidateSource {
 public:
  explicit NcfSource(FeatureSchema& schema);

  void prefetch(const ListRequest& request, std::span<const ItemId> items) const override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  const std::array<std::size_t, 3> features_;
  std::vector<ItemId> seed_items_;
  NcfQuery query_;
};

}  // namespace freshet
