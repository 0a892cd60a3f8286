#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace freshet {

// The names of the ranker's features. Extractors add theirs and get a number for each; stored weights go by the names,
// so a release can add a feature or drop one. It is filled on one thread, and then any may read it.
class FeatureSchema {
 public:
  struct Feature {
    std::string name;
    float starting_weight = 0;  // What the ranker goes by before it has learned anything.
  };

  // For a name that it does not have yet.
  std::size_t add(std::string_view name, float starting_weight = 0);
  std::optional<std::size_t> find(std::string_view name) const;
  std::span<const Feature> features() const { return features_; }
  // The number of features, in whole lanes.
  std::size_t width() const;

 private:
  std::vector<Feature> features_;
};

}  // namespace freshet
