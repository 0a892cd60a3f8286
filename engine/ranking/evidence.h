#pragma once

#include "engine/ranking/candidate_transitions.h"
#include "engine/ranking/content_similarity.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/own_items.h"
#include "engine/ranking/seed_links.h"
#include "engine/ranking/sequence_search.h"

namespace freshet {

// What the models know about one subject, shared by the candidate sources and the feature extractors. Each part is
// computed on first use, from the state and the subject alone, so the order of the callers does not matter. Each thread
// has its own.
class Evidence {
 public:
  struct Options {
    Time now = kNever;
    SeedLinks::Reach reach;
    bool scores_all = false;  // Every allowed item is a candidate, so the sources need not search.
    std::string_view user;
    const AttributeValues* context = nullptr;  // The context of the request or the event.
    ScenarioId shown_in = kNoScenario;         // The scenario, if it gets impressions.
  };

  Evidence(const View& state, const Eligibility& test)
      : view(state), eligibility(test), links_(state), transitions_(state), content_(state) {}

  // The eligibility test must already be set up for the subject, and must not change until the features are computed.
  void reset(const Subject& subject, const Options& options);

  const Subject& subject() const { return subject_; }
  Time now() const { return options_.now; }
  bool scores_all() const { return options_.scores_all; }
  std::string_view user() const { return options_.user; }
  ScenarioId shown_in() const { return options_.shown_in; }
  // Returns the seeds: the newest items in which the subject showed interest, newest first.
  std::span<const Cell> seeds() const { return seeds_; }

  const SeedLinks& links();
  // Returns 1 for each of `links().items()` that is allowed, and 0 for the others.
  std::span<const std::uint8_t> links_allowed();
  // Unlike the other parts, this one depends on the candidates, so each call computes it anew.
  const CandidateTransitions& transitions_to(std::span<const ItemId> candidates);
  // Returns null if no seed has a vector or shares a term with another item.
  ContentSimilarity* content();
  // Returns null if the sequence model is off, or knows none of the subject's items.
  const SequenceSearch* sequence();
  const OwnItems& own_items();
  // Returns the user's context and attribute values that enough other users share.
  std::span<const ContextCounts::Known> context();
  // Puts the subject's NCF vector into the query, or returns false if there is none. An anonymous subject's vector is
  // computed from its seeds.
  bool load_ncf_user(NcfQuery& query) const;

  // Fills in `because` with the seeds that contributed most, for picks with the reason kSimilar, kChosenAfter or
  // kAlike.
  void explain(std::span<Pick> picks);

  const View& view;
  const Eligibility& eligibility;

 private:
  // Records which parts have been computed for this subject. An optional holds false if its part does not apply.
  struct Known {
    std::optional<bool> content, sequence;
    bool links = false, links_allowed = false, transitions = false, own_items = false, context = false;
  };

  Subject subject_;
  Options options_;
  std::vector<Cell> seeds_;
  Known known_;
  SeedLinks links_;
  std::vector<std::uint8_t> links_allowed_;
  CandidateTransitions transitions_;
  Explanation explanation_;
  ContentSimilarity content_;
  SequenceSearch sequence_;
  OwnItems own_items_;
  std::vector<ContextKey> context_keys_;
  std::vector<ContextCounts::Known> context_;
};

}  // namespace freshet
