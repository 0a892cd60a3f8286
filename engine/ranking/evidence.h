#pragma once

#include "engine/ranking/content_similarity.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/own_items.h"
#include "engine/ranking/seed_links.h"
#include "engine/ranking/sequence_search.h"

namespace freshet {

// What the models say about one subject, for the sources that propose candidates and the extractors that describe them.
// Each part is worked out once, when it is first asked for, from the state and the subject alone. So it does not matter
// who asks, or in which order. Each thread has its own.
class Evidence {
 public:
  struct Options {
    Time now = kNever;
    SeedLinks::Reach reach;
    bool scores_all = false;  // Every item that may be listed is a candidate, so no source need search for any.
    std::string_view user;
    const AttributeValues* context = nullptr;  // Of the request or the event.
    ScenarioId shown_in = kNoScenario;         // The scenario, if it gets impressions.
  };

  Evidence(const View& state, const Eligibility& test)
      : view(state), eligibility(test), links_(state), content_(state) {}

  // The eligibility test must be ready for the subject, and must not change until the candidates are described.
  void reset(const Subject& subject, const Options& options);

  const Subject& subject() const { return subject_; }
  Time now() const { return options_.now; }
  bool scores_all() const { return options_.scores_all; }
  std::string_view user() const { return options_.user; }
  ScenarioId shown_in() const { return options_.shown_in; }
  // The subject's newest items that show interest, newest first.
  std::span<const Cell> seeds() const { return seeds_; }

  const SeedLinks& links();
  // For each item that the links lead to, 1 if it may be listed, and else 0.
  std::span<const std::uint8_t> links_allowed();
  // Null if no seed is like another item.
  ContentSimilarity* content();
  // Null if the sequence model is off, or knows none of the subject's items.
  const SequenceSearch* sequence();
  const OwnItems& own_items();
  // Those values of the user's context and attributes that enough users have.
  std::span<const ContextCounts::Known> context();
  // Puts the subject's NCF vector into the query; a basket's is made from its seeds. False if there is none.
  bool load_taste(NcfQuery& query) const;

  // Names the seeds that did most for each pick whose reason is kSimilar, kChosenAfter or kAlike.
  void explain(std::span<Pick> picks);

  const View& view;
  const Eligibility& eligibility;

 private:
  // What has been worked out for this subject. An optional part may turn out not to apply.
  struct Known {
    std::optional<bool> content, sequence;
    bool links = false, links_allowed = false, own_items = false, context = false;
  };

  Subject subject_;
  Options options_;
  std::vector<Cell> seeds_;
  Known known_;
  SeedLinks links_;
  std::vector<std::uint8_t> links_allowed_;
  ContentSimilarity content_;
  SequenceSearch sequence_;
  OwnItems own_items_;
  std::vector<ContextKey> context_keys_;
  std::vector<ContextCounts::Known> context_;
};

}  // namespace freshet
