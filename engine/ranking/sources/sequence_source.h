#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// What the sequence model expects after the subject's last items. It puts forward the best of what the seeds' links
// lead to in one step or two, which spares a search of the catalogue.
class SequenceSource final : public CandidateSource {
 public:
  explicit SequenceSource(FeatureSchema& schema);
  void propose(const ListRequest& request, Candidates& candidates) override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  void consider(const ListRequest& request, ItemId item);
  void follow_links(const ListRequest& request, std::span<const std::uint16_t> from);
  std::span<const std::uint16_t> best_considered(const SequenceNetwork& network, std::size_t count);

  const std::size_t shortfall_, share_, fit_, like_last_, best_;
  std::vector<const float*> context_, rows_;
  std::vector<float> query_, scores_;
  IdMarks considered_;
  std::vector<std::uint16_t> link_users_;  // By item; all 0 between calls.
  std::vector<ItemId> items_;
  RoughTop top_;
};

}  // namespace freshet
