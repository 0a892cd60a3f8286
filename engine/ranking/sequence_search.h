#pragma once

#include "engine/base/rough.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/seed_links.h"

namespace freshet {

// What the sequence model expects after a subject's last items. It scores what the seeds' links lead to in one step or
// two, which spares a search of the catalogue. Each thread has its own.
class SequenceSearch {
 public:
  // Makes the query. False if the model is off, or knows none of the subject's items.
  bool reset(const View& view, const Subject& subject);
  // After `reset`. `allowed` tells which of the links' items may be listed.
  void search(const View& view, const Eligibility& eligibility, const SeedLinks& links,
              std::span<const std::uint8_t> allowed);

  const SequenceScorer::Query& query() const { return query_; }
  // The items that the second step leads to most strongly, and then those with the best scores.
  std::span<const ItemId> found() const { return found_; }
  bool took_second_step() const { return !second_steps_.items().empty(); }
  bool second_step_leads_to(ItemId item) const { return second_steps_.slot_of(item) != 0; }
  float second_step_strength(ItemId item) const { return second_steps_.of<SecondStep>(item).strength; }

 private:
  struct SecondStep {
    std::uint32_t users;
    float strength;
  };

  // Places in `considered_`.
  std::span<const std::uint16_t> best_considered(const SequenceScorer& scorer, std::size_t count);
  void sum_second_steps(const View& view, const SeedLinks& links, std::span<const std::uint16_t> from);
  void consider_second_steps(const View& view, const Eligibility& eligibility, const SeedLinks& links);

  SequenceScorer::Query query_;
  std::vector<ItemId> context_, considered_, found_;
  std::vector<float> scores_;  // Of the first of `considered_`.
  IdMarks is_considered_;
  ItemSums<SecondStep> second_steps_;
  std::vector<std::uint8_t> allowed_;
  RoughTop top_;
};

}  // namespace freshet
