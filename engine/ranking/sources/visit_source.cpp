#include "engine/ranking/sources/visit_source.h"

#include "engine/ranking/spans.h"

namespace freshet {

VisitSource::VisitSource(FeatureSchema& schema)
    : one_(schema.add("one")),
      history_size_(schema.add("history_size")),
      idle_time_(schema.add("idle_time")),
      visit_length_(schema.add("visit_length")) {}

void VisitSource::describe(const ListRequest& request, Candidates& /*candidates*/, FeatureTable& table) {
  const std::span<float> shared = table.shared();
  const std::span<const Cell> recent = request.subject.recent;
  shared[one_] = 1;
  shared[history_size_] = rough_log2(1 + static_cast<float>(recent.size())) / 5;
  // A list is made at the time of an event and used a little later, so the first minutes must look alike.
  shared[idle_time_] = 2 * std::max(0.0F, log_span(recent.back().time, request.now) - 0.3F);
  const auto visit = std::ranges::lower_bound(recent, std::max(request.now, kNever + kHour) - kHour, {}, &Cell::time);
  shared[visit_length_] = rough_log2(1 + static_cast<float>(recent.end() - visit)) / 4;
}

}  // namespace freshet
