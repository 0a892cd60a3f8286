#include "engine/ranking/feature_schema.h"

#include <algorithm>
#include <cassert>

#include "engine/base/lanes.h"

namespace freshet {

std::size_t FeatureSchema::add(std::string_view name, float starting_weight) {
  assert(!find(name));
  features_.push_back({std::string(name), starting_weight});
  return features_.size() - 1;
}

std::optional<std::size_t> FeatureSchema::find(std::string_view name) const {
  const auto found = std::ranges::find(features_, name, &Feature::name);
  return found == features_.end() ? std::nullopt : std::optional<std::size_t>(found - features_.begin());
}

std::size_t FeatureSchema::width() const { return whole_lanes(features_.size()); }

}  // namespace freshet
