#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// Items that are like the seeds in title, tags and attributes, with events or without.
class ContentSource final : public CandidateSource {
 public:
  explicit ContentSource(FeatureSchema& schema);
  void propose(const ListRequest& request, Candidates& candidates) override;
  void prefetch(const ListRequest& request, std::span<const ItemId> items) const override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  const std::array<std::size_t, 8> sums_;
  const std::size_t share_, best_, detail_;
  bool applies_ = false;
  std::vector<float> claims_;
};

}  // namespace freshet
