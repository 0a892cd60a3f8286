#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace freshet {

// The names of the ranker's features. Extractors add their names, and get an index for each. Weights are stored by
// name, so a release can add or drop a feature. One thread fills the schema, and after that any thread may read it.
class FeatureSchema {
 public:
  struct Feature {
    std::string name;
    float starting_weight = 0;  // The feature's linear weight before any training.
  };

  // Adds a feature and returns its index. The name must be new.
  std::size_t add(std::string_view name, float starting_weight = 0);
  std::optional<std::size_t> find(std::string_view name) const;
  std::span<const Feature> features() const { return features_; }
  // Returns the number of features, rounded up to a multiple of kLanes.
  std::size_t width() const;

 private:
  std::vector<Feature> features_;
};

}  // namespace freshet
