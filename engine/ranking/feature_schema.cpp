#include "engine/ranking/feature_schema.h"

#include <algorithm>

#include "engine/base/lanes.h"

namespace freshet {
namespace {

constexpr std::string_view kFirstFeatures[] = {
    "similar_now",  "similar_lately", "similar_votes", "after_last",      "after_recent", "before_recent",
    "item_age",     "first_vote_gap", "trend_10m",     "trend_2h",        "trend_1d",     "trend_10d",
    "trend_120d",   "trend_all",      "similar_share", "after_share",     "taste",        "like_now",
    "like_lately",  "mean_rating",    "seen_before",   "popularity_gap",  "age_gap",      "one",
    "history_size", "idle_time",      "visit_length",  "seed_popularity", "seed_age",     "seed_burst",
    "best_similar", "best_after"};

}  // namespace

FeatureSchema::FeatureSchema() {
  for (const std::string_view name : kFirstFeatures) add(name);
}

std::size_t FeatureSchema::add(std::string_view name, float starting_weight) {
  const std::size_t number = find(name).value_or(features_.size());
  if (number == features_.size()) features_.push_back({std::string(name)});
  features_[number].starting_weight = starting_weight;
  return number;
}

std::optional<std::size_t> FeatureSchema::find(std::string_view name) const {
  const auto found = std::ranges::find(features_, name, &Feature::name);
  return found == features_.end() ? std::nullopt : std::optional<std::size_t>(found - features_.begin());
}

std::size_t FeatureSchema::width() const { return whole_lanes(features_.size()); }

std::vector<std::string_view> FeatureSchema::names_in_format_1() {
  std::vector<std::string_view> names(std::begin(kFirstFeatures), std::end(kFirstFeatures));
  // In its place stood the distance between two items' numbers.
  *std::ranges::find(names, "first_vote_gap") = "";
  return names;
}

}  // namespace freshet
