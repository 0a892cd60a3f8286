#include "engine/ranking/blend.h"

#include "engine/ranking/blend_parts.h"

namespace freshet {
namespace {

// Disabled parts are constructed too, and then dropped, so that they add their features to the schema.
template <class Part, class Kind, class... Arguments>
std::vector<std::unique_ptr<Part>> parts_that_are_on(std::span<const Kind> kinds, const RecommendSettings& settings,
                                                     Arguments&... arguments) {
  std::vector<std::unique_ptr<Part>> parts;
  for (const Kind& kind : kinds) {
    std::unique_ptr<Part> part = kind.make(arguments...);
    if (!kind.setting || settings.sources.contains(*kind.setting)) parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace

Blend::Blend(const RecommendSettings& settings, Evidence& evidence)
    : evidence_(evidence),
      sources_(parts_that_are_on<CandidateSource>(all_sources(), settings)),
      extractors_(parts_that_are_on<FeatureExtractor>(all_extractors(), settings, schema_)),
      candidates_(evidence.eligibility),
      table_(schema_.width()) {}

std::span<const ItemId> Blend::gather(std::span<const ItemId> boosted) {
  candidates_.reset(evidence_.view.cells.catalog().size());
  for (const std::unique_ptr<CandidateSource>& source : sources_) {
    if (can_use(*source, evidence_)) source->propose(evidence_, candidates_);
  }
  if (!evidence_.scores_all()) {
    candidates_.propose(boosted, Reason::kBoosted);
    return candidates_.items();
  }
  allowed_.clear();
  evidence_.eligibility.scan([this](ItemId item) {
    allowed_.push_back(item);
    return true;
  });
  candidates_.propose(allowed_, Reason::kTaste);
  return candidates_.items();
}

const FeatureTable& Blend::describe(std::span<const ItemId> items) {
  assert(!items.empty());
  if (can_use(*extractors_.front(), evidence_)) extractors_.front()->prefetch(evidence_, items);
  table_.reset(items.size());
  for (std::size_t at = 0; at < extractors_.size(); ++at) {
    if (at + 1 < extractors_.size() && can_use(*extractors_[at + 1], evidence_))
      extractors_[at + 1]->prefetch(evidence_, items);
    if (can_use(*extractors_[at], evidence_)) extractors_[at]->describe(evidence_, items, table_);
  }
  return table_;
}

}  // namespace freshet
