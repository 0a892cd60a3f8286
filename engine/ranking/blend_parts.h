#pragma once

#include "engine/ranking/feature_extractor.h"
#include "engine/ranking/source.h"

namespace freshet {

struct SourceKind {
  std::unique_ptr<CandidateSource> (*make)();
  std::optional<BlendSource> setting;  // Its word in `recommend.sources`; without one, it is always on.
};

struct ExtractorKind {
  std::unique_ptr<FeatureExtractor> (*make)(FeatureSchema&);
  std::optional<BlendSource> setting;
};

// Their order decides only which reason an entry gives where several would do.
std::span<const SourceKind> all_sources();
std::span<const ExtractorKind> all_extractors();

}  // namespace freshet
