#pragma once

#include "engine/ranking/source.h"

namespace freshet {

struct SourceKind {
  std::unique_ptr<CandidateSource> (*make)(FeatureSchema&);
  std::optional<BlendSource> setting;  // Its word in `recommend.sources`; without one, it is always on.
};

// Every source, in the order in which they propose.
std::span<const SourceKind> all_sources();

}  // namespace freshet
