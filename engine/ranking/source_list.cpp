#include "engine/ranking/source_list.h"

#include "engine/ranking/source_headers.h"

namespace freshet {
namespace {

template <class Source>
std::unique_ptr<CandidateSource> make_source(FeatureSchema& schema) {
  return std::make_unique<Source>(schema);
}

const SourceKind kSources[] = {
    {make_source<TransitionSource>, BlendSource::kChosenAfter},
    {make_source<NeighborSource>, BlendSource::kNeighbors},
    {make_source<TrendingSource>, BlendSource::kTrending},
    {make_source<NewItemSource>, BlendSource::kNew},
    {make_source<NcfSource>, BlendSource::kNcf},
    {make_source<ContentSource>, BlendSource::kContent},
    {make_source<SequenceSource>, BlendSource::kSequence},
    {make_source<RepeatSource>},
    {make_source<RatingSource>},
    {make_source<VisitSource>},
};

}  // namespace

std::span<const SourceKind> all_sources() { return kSources; }

}  // namespace freshet
