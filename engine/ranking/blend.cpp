#include "engine/ranking/blend.h"

#include "engine/ranking/source_list.h"

namespace freshet {
namespace {

std::vector<std::unique_ptr<CandidateSource>> make_sources(const RecommendSettings& settings, FeatureSchema& schema) {
  std::vector<std::unique_ptr<CandidateSource>> sources;
  for (const SourceKind& kind : all_sources()) {
    std::unique_ptr<CandidateSource> source = kind.make(schema);
    if (!kind.setting || settings.sources.contains(*kind.setting)) sources.push_back(std::move(source));
  }
  return sources;
}

}  // namespace

Blend::Blend(const RecommendSettings& settings, const Eligibility& eligibility)
    : sources_(make_sources(settings, schema_)), candidates_(eligibility), table_(schema_.width()) {}

const Candidates& Blend::gather(const ListRequest& request) {
  assert(!request.subject.recent.empty());
  candidates_.reset(request.view.cells.catalog().size());
  for (const std::unique_ptr<CandidateSource>& source : sources_) source->propose(request, candidates_);
  if (!request.scores_all) return candidates_;
  allowed_.clear();
  request.eligibility.scan([this](ItemId item) {
    allowed_.push_back(item);
    return true;
  });
  candidates_.propose(allowed_, Reason::kTaste);
  return candidates_;
}

const FeatureTable& Blend::describe(const ListRequest& request) {
  assert(!candidates_.items().empty());

  request.signals.prefetch_sums(candidates_.items());
  table_.reset(candidates_.items().size());
  for (std::size_t at = 0; at < sources_.size(); ++at) {
    if (at + 1 < sources_.size()) sources_[at + 1]->prefetch(request, candidates_.items());
    sources_[at]->describe(request, candidates_, table_);
  }
  return table_;
}

}  // namespace freshet
