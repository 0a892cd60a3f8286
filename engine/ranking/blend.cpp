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

const Candidates& Blend::gather(const ListRequest& request, std::size_t all_up_to) {
  assert(!request.subject.recent.empty());
  candidates_.reset(request.view.cells.catalog().size());
  for (const std::unique_ptr<CandidateSource>& source : sources_) source->propose(request, candidates_);
  if (const ItemSet* within = request.eligibility.restriction(); within != nullptr && within->count() <= all_up_to) {
    within->visit_while([this](ItemId item) {
      candidates_.propose({&item, 1}, Reason::kTaste);
      return true;
    });
  }
  return candidates_;
}

const FeatureTable& Blend::describe(const ListRequest& request) {
  assert(!candidates_.items().empty());
  for (const ItemId item : candidates_.items()) prefetch_line(&request.view.trending.established()[item]);
  table_.reset(candidates_.items().size());
  for (const std::unique_ptr<CandidateSource>& source : sources_) source->describe(request, candidates_, table_);
  return table_;
}

}  // namespace freshet
