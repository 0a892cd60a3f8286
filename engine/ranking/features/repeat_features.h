#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How often, how recently and how regularly the subject chose each candidate before. Every feature is 0 for an item
// that is new to the subject, so one ranker serves lists with and without repeats.
class RepeatFeatures final : public FeatureExtractor {
 public:
  explicit RepeatFeatures(FeatureSchema& schema);

  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  enum Feature : std::uint8_t {
    kSeen,
    kTimes,
    kTimesLately,
    kTimesThisYear,
    kPlace,
    kNearness,
    kAge,
    kRhythm,
    kDue,
    kValue,
    kOfItem,
    kOfUser,
    kFeatures
  };

  static std::array<float, kFeatures> features_of(Evidence& evidence, const OwnItems::Own& own);

  const std::array<std::size_t, kFeatures> features_;
  // During `describe`, each item's index among the subject's own items plus 1, or 0 for other items.
  std::vector<std::uint32_t> places_;
};

}  // namespace freshet
