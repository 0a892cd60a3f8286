#pragma once

#include "engine/ranking/evidence.h"
#include "engine/ranking/ranker.h"

namespace freshet {

// Gathers one subject's candidates from every source, and describes them to the ranker. Each thread has its own.
class Blend {
 public:
  Blend(const RankingSources& sources, const RecommendSettings& settings, Evidence& evidence,
        const Eligibility& eligibility)
      : sources_(sources), settings_(settings), evidence_(evidence), eligibility_(eligibility) {}

  static Ranker::Features starting_weights();

  // After the evidence and the eligibility test were reset for the subject.
  void gather(const Subject& subject, Time now);

  std::span<const ItemId> candidates() const { return candidates_; }
  std::span<const Ranker::Features> features() const { return std::span(features_).first(candidates_.size()); }
  // The source that speaks most for a candidate.
  Reason reason(std::size_t candidate) const;

 private:
  bool uses(BlendSource source) const { return settings_.sources.contains(source); }
  bool nominate(ItemId item, Reason reason);
  void nominate_best(float Evidence::Tally::*strength, std::size_t count, Reason reason);
  void nominate_trending();
  void score_by_taste(const Subject& subject);
  Ranker::Features describe_subject(const Subject& subject, Time now);
  void describe_candidates(const Ranker::Features& shared, Time now);

  const RankingSources& sources_;
  const RecommendSettings& settings_;
  Evidence& evidence_;
  const Eligibility& eligibility_;

  std::vector<ItemId> candidates_;
  std::vector<Reason> nominated_by_;
  std::vector<Ranker::Features> features_;
  std::vector<float> tastes_;
  std::vector<std::uint64_t> ranked_;
  NcfQuery query_;
};

}  // namespace freshet
