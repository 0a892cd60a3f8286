#pragma once

#include "engine/base/rough.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/seed_links.h"

namespace freshet {

// Finds the items that the sequence model expects after a subject's last items. It scores only the items within one or
// two links of the seeds, which saves a search of the catalogue. Each thread has its own.
class SequenceSearch {
 public:
  // Makes the query. Returns false if the model is off, or knows none of the subject's items.
  bool reset(const View& view, const Subject& subject);
  // Call this after `reset`. `allowed` says which of the linked items may be recommended.
  void search(const View& view, const Eligibility& eligibility, const SeedLinks& links,
              std::span<const std::uint8_t> allowed);

  const SequenceScorer::Query& query() const { return query_; }
  // Returns the items with the strongest two-step paths, followed by the items with the best scores.
  std::span<const ItemId> found() const { return found_; }
  bool took_second_step() const { return !second_steps_.items().empty(); }
  bool second_step_leads_to(ItemId item) const { return second_steps_.slot_of(item) != 0; }
  float second_step_strength(ItemId item) const { return second_steps_.of<SecondStep>(item).strength; }

 private:
  struct SecondStep {
    std::uint32_t users;
    float strength;
  };

  // Returns the indexes of the best-scoring items in `considered_`.
  std::span<const std::uint16_t> best_considered(const SequenceScorer& scorer, std::size_t count);
  void sum_second_steps(const View& view, const SeedLinks& links, std::span<const std::uint16_t> from);
  void consider_second_steps(const View& view, const Eligibility& eligibility, const SeedLinks& links);

  SequenceScorer::Query query_;
  std::vector<ItemId> context_, considered_, found_;
  std::vector<float> scores_;  // The scores of a prefix of `considered_`.
  IdMarks is_considered_;
  ItemSums<SecondStep> second_steps_;
  std::vector<std::uint8_t> allowed_;
  RoughTop top_;
};

}  // namespace freshet
