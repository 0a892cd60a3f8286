#include "engine/ranking/blend_parts.h"

#include "engine/ranking/features/content_features.h"
#include "engine/ranking/features/context_features.h"
#include "engine/ranking/features/item_age_features.h"
#include "engine/ranking/features/link_features.h"
#include "engine/ranking/features/ncf_features.h"
#include "engine/ranking/features/rating_features.h"
#include "engine/ranking/features/repeat_features.h"
#include "engine/ranking/features/sequence_features.h"
#include "engine/ranking/features/trend_features.h"
#include "engine/ranking/features/vector_features.h"
#include "engine/ranking/features/visit_features.h"
#include "engine/ranking/sources/content_source.h"
#include "engine/ranking/sources/feedback_sources.h"
#include "engine/ranking/sources/link_sources.h"
#include "engine/ranking/sources/new_item_source.h"
#include "engine/ranking/sources/repeat_source.h"
#include "engine/ranking/sources/sequence_source.h"
#include "engine/ranking/sources/trending_source.h"

namespace freshet {
namespace {

template <class Source>
std::unique_ptr<CandidateSource> make_source() {
  return std::make_unique<Source>();
}

template <class Extractor>
std::unique_ptr<FeatureExtractor> make_extractor(FeatureSchema& schema) {
  return std::make_unique<Extractor>(schema);
}

const SourceKind kSources[] = {
    {make_source<TransitionSource>, BlendSource::kChosenAfter},
    {make_source<NeighborSource>, BlendSource::kNeighbors},
    {make_source<TrendingSource>, BlendSource::kTrending},
    {make_source<NewItemSource>, BlendSource::kNew},
    {make_source<ContentSource>, BlendSource::kContent},
    {make_source<SequenceSource>, BlendSource::kSequence},
    {make_source<RepeatSource>},
    {make_source<FirstVisitSource>},
    {make_source<ContextLeaderSource>},
    {make_source<ClickSource>},
};

const ExtractorKind kExtractors[] = {
    {make_extractor<TransitionFeatures>, BlendSource::kChosenAfter},
    {make_extractor<NeighborFeatures>, BlendSource::kNeighbors},
    {make_extractor<TrendFeatures>, BlendSource::kTrending},
    {make_extractor<ItemAgeFeatures>, BlendSource::kNew},
    {make_extractor<NcfFeatures>, BlendSource::kNcf},
    {make_extractor<ContentFeatures>, BlendSource::kContent},
    {make_extractor<SequenceFeatures>, BlendSource::kSequence},
    {make_extractor<RepeatFeatures>},
    {make_extractor<RatingFeatures>},
    {make_extractor<VisitFeatures>},
    {make_extractor<VectorFeatures>, BlendSource::kContent},
    {make_extractor<ContextFeatures>},
};

}  // namespace

std::span<const SourceKind> all_sources() { return kSources; }
std::span<const ExtractorKind> all_extractors() { return kExtractors; }

}  // namespace freshet
