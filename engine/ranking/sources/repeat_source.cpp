#include "engine/ranking/sources/repeat_source.h"

namespace freshet {

RepeatSource::RepeatSource(FeatureSchema& schema) : seen_before_(schema.add("seen_before")) {}

void RepeatSource::propose(const ListRequest& request, Candidates& candidates) {
  if (request.view.settings.recommend.repeat_after.empty()) return;
  for (const Cell& seed : request.signals.seeds()) candidates.propose({&seed.id, 1}, Reason::kTaste);
}

void RepeatSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  if (request.view.settings.recommend.repeat_after.empty()) return;
  std::ranges::transform(candidates.items(), table.add_column(seen_before_),
                         [&](ItemId item) { return request.eligibility.has_seen(item) ? 1.0F : 0.0F; });
}

}  // namespace freshet
