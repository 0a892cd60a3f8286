#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// What the sequence model expects after the subject's last items. It puts forward the best of what the seeds' links
// lead to in one step or two, which spares a search of the catalogue.
class SequenceSource final : public CandidateSource {
 public:
  explicit SequenceSource(FeatureSchema& schema);
  void propose(const ListRequest& request, Candidates& candidates) override;
  void prefetch(const ListRequest& request, std::span<const ItemId> items) const override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  void follow_links(const ListRequest& request, Candidates& candidates, std::span<const std::uint16_t> from);
  std::span<const std::uint16_t> best_considered(const SequenceScorer& scorer, std::size_t count);

  const std::size_t shortfall_, share_, fit_, like_last_, best_, second_step_, both_steps_;
  SequenceScorer::Query query_;
  std::vector<float> scores_;
  std::vector<std::uint8_t> allowed_;
  IdMarks considered_;
  struct SecondStep {
    std::uint32_t users = 0;
    float strength = 0;
  };
  std::vector<SecondStep> second_steps_ = std::vector<SecondStep>(1);  // By slot of `linked_`.
  std::vector<ItemId> context_, items_;
  ItemSlots linked_;
  RoughTop top_;
};

}  // namespace freshet
