#include "engine/ranking/features/context_features.h"

namespace freshet {

ContextFeatures::ContextFeatures(FeatureSchema& schema)
    : sum_(schema.add("context_lift", 0.7F)),
      least_(schema.add("least_context_lift")),
      greatest_(schema.add("greatest_context_lift")) {}

void ContextFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  const std::span<const ContextCounts::Known> context = evidence.context();
  if (context.empty()) return;
  const ContextCounts& counts = evidence.view.feedback.contexts();
  float *const sums = table.add_column(sum_), *const least = table.add_column(least_),
               *const greatest = table.add_column(greatest_);
  for (std::size_t at = 0; at < items.size(); ++at) {
    const ContextCounts::Lift lift = counts.choice_lift(counts.row_of(items[at], row_), context);
    sums[at] = lift.sum;
    least[at] = lift.least;
    greatest[at] = lift.greatest;
  }
}

}  // namespace freshet
