#include "engine/ranking/features/visit_features.h"

#include "engine/ranking/spans.h"

namespace freshet {

VisitFeatures::VisitFeatures(FeatureSchema& schema)
    : one_(schema.add("one")),
      history_size_(schema.add("history_size")),
      idle_time_(schema.add("idle_time")),
      visit_length_(schema.add("visit_length")) {}

void VisitFeatures::describe(Evidence& evidence, std::span<const ItemId> /*items*/, FeatureTable& table) {
  const std::span<float> shared = table.shared();
  const std::span<const Cell> recent = evidence.subject().recent;
  shared[one_] = 1;
  shared[history_size_] = rough_log2(1 + static_cast<float>(recent.size())) / 5;
  // A list is made at the time of an event but used a little later, so the first few minutes must look alike.
  constexpr float kFirstMinutes = 0.3F;
  shared[idle_time_] = 2 * std::max(0.0F, log_span(recent.back().time, evidence.now()) - kFirstMinutes);
  const auto visit =
      std::ranges::lower_bound(recent, std::max(evidence.now(), kNever + kHour) - kHour, {}, &Cell::time);
  shared[visit_length_] = rough_log2(1 + static_cast<float>(recent.end() - visit)) / 4;
}

}  // namespace freshet
