#pragma once

#include "engine/ranking/evidence.h"
#include "engine/ranking/feature_schema.h"
#include "engine/ranking/feature_table.h"
#include "engine/ranking/impression_history.h"

namespace freshet {

// Computes the click ranker's features for each candidate. They are the choice ranker's features and its score, plus
// the impression and click statistics of the item and the user. Each thread has its own.
class ClickFeatures {
 public:
  ClickFeatures(const View& view, const FeatureSchema& of_choices);

  const FeatureSchema& schema() const { return schema_; }
  // `chances` are proportional to each candidate's probability of being chosen. For training, `shown` holds each
  // candidate's impression. For serving it is empty, and every candidate is scored as if it were in the first place.
  const FeatureTable& describe(Evidence& evidence, std::span<const ItemId> items, const FeatureTable& of_choices,
                               std::span<const float> chances, std::span<const Showing> shown = {});
  // Call these two after `describe`.
  const ImpressionHistory& impressions() const { return impressions_; }
  const Feedback::Rates& rates(std::size_t candidate) const { return rates_[candidate]; }

 private:
  static constexpr std::size_t kHalfLives = Feedback::kHalfLives.size(), kScenarioMarks = 4;

  void describe_items(Evidence& evidence, std::span<const ItemId> items, std::span<const Showing> shown);
  void describe_user(Evidence& evidence, std::span<const ItemId> items);
  void describe_contexts(Evidence& evidence, std::span<const ItemId> items);

  FeatureSchema schema_;
  const std::size_t choice_, place_, first_place_;
  const std::array<std::size_t, kHalfLives> appeals_, expected_;
  const std::size_t shown_age_, skips_, since_skipped_, tag_affinity_, attribute_affinity_, impression_count_,
      click_propensity_;
  const std::size_t in_scenario_, in_context_;
  const std::array<std::size_t, kScenarioMarks> scenario_marks_;
  FeatureTable table_;
  ImpressionHistory impressions_;
  std::vector<Feedback::Rates> rates_;
  ContextCounts::Row row_;
};

}  // namespace freshet
