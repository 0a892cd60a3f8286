#include "engine/ranking/features/sequence_features.h"

namespace freshet {

SequenceFeatures::SequenceFeatures(FeatureSchema& schema)
    : shortfall_(schema.add("sequence_shortfall")),
      share_(schema.add("sequence_share")),
      fit_(schema.add("sequence_fit")),
      like_last_(schema.add("sequence_like_last")),
      best_(schema.add("sequence_best")),
      second_step_(schema.add("second_step")),
      both_steps_(schema.add("both_steps")) {}

void SequenceFeatures::prefetch(Evidence& evidence, std::span<const ItemId> items) const {
  if (evidence.sequence() != nullptr) evidence.view.sequence->scorer().prefetch(items);
}

void SequenceFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  const SequenceSearch* const search = evidence.sequence();
  if (search == nullptr) return;
  const SequenceScorer& scorer = evidence.view.sequence->scorer();
  float *const scores = table.add_column(shortfall_), *const fits = table.add_column(fit_),
               *const like_last = table.add_column(like_last_), *const shares = table.add_column(share_);

  scorer.score(search->query(), items, fits, scores);
  scorer.compare_to_last(search->query(), items, like_last);
  const float best = std::ranges::max(std::span(scores, table.size()));
  vectorised([=, size = table.size()] {
    for (std::size_t at = 0; at < size; ++at) {
      fits[at] /= 4;
      like_last[at] *= 2;
      shares[at] = rough_exp2(scores[at] - best);
      scores[at] = 1 + std::max(-4.0F, (scores[at] - best) / 3);
    }
  });
  table.shared()[best_] = best / 8;
  if (!search->took_second_step()) return;
  float* const strengths = table.add_column(second_step_);
  std::ranges::transform(items, strengths, [search](ItemId item) { return search->second_step_strength(item); });
  table.take_logs(strengths, 1, 100, 0.33F, 0);
  const SeedLinks& links = evidence.links();
  // A direct link with too little support to count alone still counts if a two-step path confirms it.
  std::ranges::transform(items, table.add_column(both_steps_), [&](ItemId item) {
    return static_cast<float>(static_cast<int>(search->second_step_leads_to(item)) &
                              static_cast<int>(links.lead_to(item)));
  });
}

}  // namespace freshet
