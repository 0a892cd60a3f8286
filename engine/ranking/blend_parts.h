#pragma once

#include "engine/ranking/feature_extractor.h"
#include "engine/ranking/source.h"

namespace freshet {

struct SourceKind {
  std::unique_ptr<CandidateSource> (*make)();
  // The value of `recommend.sources` that enables the part. Without one, the part is always on.
  std::optional<BlendSource> setting;
};

struct ExtractorKind {
  std::unique_ptr<FeatureExtractor> (*make)(FeatureSchema&);
  std::optional<BlendSource> setting;
};

// The order of the parts affects only which reason an entry gives when several apply.
std::span<const SourceKind> all_sources();
std::span<const ExtractorKind> all_extractors();

}  // namespace freshet
