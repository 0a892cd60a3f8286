#pragma once

#include "engine/ranking/features.h"
#include "engine/ranking/rough.h"

namespace freshet {

// Gathers one subject's candidates from every source. Each thread has its own.
class Blend {
 public:
  Blend(const RankingSources& sources, const RecommendSettings& settings, Evidence& evidence,
        const Eligibility& eligibility)
      : sources_(sources),
        settings_(settings),
        evidence_(evidence),
        eligibility_(eligibility),
        describer_(sources, settings, evidence, eligibility) {}

  // After the evidence and the eligibility test were reset for the subject.
  void gather();
  const FeatureTable& describe(const Subject& subject, Time now);

  std::span<const ItemId> candidates() const { return std::span(candidates_).first(count_); }

  // The source that speaks most for a candidate. After `describe`.
  Reason reason(std::size_t candidate) const;

 private:
  void make_room(std::size_t more);
  void enlist(ItemId item, Reason reason, bool wanted);
  // Returns how many of them are allowed.
  std::size_t nominate(std::span<const ItemId> items, Reason reason);
  void nominate_best(std::span<const Evidence::Tally> tallies, Evidence::Sum strength, std::size_t count,
                     Reason reason);
  void nominate_trending();

  const RankingSources& sources_;
  const RecommendSettings& settings_;
  Evidence& evidence_;
  const Eligibility& eligibility_;
  Describer describer_;

  std::vector<ItemId> candidates_;
  std::vector<Reason> nominated_by_;
  std::size_t count_ = 0;
  std::vector<std::uint8_t> allowed_;
  RoughTop top_;
  IdMarks listed_;
};

}  // namespace freshet
