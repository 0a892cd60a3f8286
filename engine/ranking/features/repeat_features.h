#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How often, how lately, how and at what rhythm the subject chose each candidate before. Every feature is 0 for one
// that is new to them, so one ranker serves lists with repeats and without.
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
  std::vector<std::uint32_t> places_;  // By item, during `describe`: among the own items, from 1.
};

}  // namespace freshet
