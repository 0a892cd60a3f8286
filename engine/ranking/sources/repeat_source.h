#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// The subject's own items, where those may be listed: how often, how lately, how and at what rhythm each was chosen.
// Every feature is 0 for the other candidates, so one ranker serves lists with repeats and without.
class RepeatSource final : public CandidateSource {
 public:
  explicit RepeatSource(FeatureSchema& schema);
  void propose(const ListRequest& request, Candidates& candidates) override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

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
  struct Own {
    const Cell* cell;
    std::uint32_t place;  // From the newest, which is 0.
    float times, lately, this_year;
    Time first;
  };

  std::array<float, kFeatures> features_of(const ListRequest& request, const Own& own) const;

  const std::array<std::size_t, kFeatures> features_;
  std::vector<Own> own_;
  float repeat_rate_ = 0;
  std::vector<std::uint32_t> places_;  // By item, during `describe`: in `own_`, from 1.
  std::vector<ItemId> items_;
  Facts facts_;
  RoughTop top_;
};

}  // namespace freshet
