#pragma once

#include "engine/base/pool.h"
#include "engine/ranking/blend.h"
#include "engine/ranking/example_queue.h"
#include "engine/ranking/exploration.h"
#include "engine/ranking/rules.h"
#include "engine/ranking/user_knn.h"

namespace freshet {

// An item that a user is about to choose.
struct Choice {
  UserId user = 0;  // For a click on a list, this is kNoId if the user has no cells.
  ItemId item = 0;
  std::optional<Time> time;
  const AttributeValues* context = nullptr;
  std::optional<ClickedList> list;  // Set if this is a click on a list, and not a free choice from the catalogue.
};

// Makes a scenario's list, using its model and its rules, and trains the blend's rankers. Any thread may make const
// calls with its own scratch space while the owner changes nothing.
class Recommender {
 public:
  struct Scratch {
    explicit Scratch(const View& view);

    Eligibility eligibility;
    Rules rules;
    Evidence evidence;
    Blend blend;
    ClickFeatures click_features;
    Exploration exploration;
    UserKnn user_knn;
    ContentSimilarity content;  // Used by the `similar` model, whose seeds are the items of a page.
    std::vector<Pick> pool;
    NcfQuery query;
    std::vector<ScoredItem> retrieved;
    std::vector<float> probabilities, click_values;
    RoughTop top;
    User user;
  };

  Recommender(const View& view, Tables& tables, Workers& workers);

  Pool<Scratch>::Lease borrow_scratch() const { return scratch_.borrow(); }
  // Replaces `picks` with the list. Throws RequestError.
  void recommend(const Question& question, Scratch& scratch, std::vector<Pick>& picks) const;
  // Prefetches the data for a few users whose lists will be made soon.
  void look_ahead(std::span<const UserId> users) const;
  // Makes the list of kind `trending`.
  void trending(std::size_t count, const Request* request, Scratch& scratch, std::vector<Pick>& picks) const;

  // Trains a ranker on the choice. Call it just before the choice changes the cells, with the models up to date.
  // With `in_background`, call `finish_learning` before the next list is made.
  void learn(const Choice& choice, bool in_background);
  void finish_learning();
  Ranker& ranker() { return ranker_; }
  const Ranker& ranker() const { return ranker_; }
  const Ranker& click_ranker() const { return click_ranker_; }

 private:
  // These fill `scratch.pool` with allowed items, unsorted.
  void fill_pool(const Question& question, Scratch& scratch) const;
  void pool_by_neighbors(const Question& question, Scratch& scratch) const;
  void pool_by_blend(const Question& question, std::size_t all_up_to, Scratch& scratch) const;
  void find_chances(std::span<const ItemId> items, const FeatureTable& features, Scratch& scratch) const;
  void score_by_clicks(std::span<const ItemId> items, const FeatureTable& features, float explore,
                       Scratch& scratch) const;
  void learn_click(const Choice& choice, const ClickedList& list, bool in_background);
  void pool_newest(const Subject& subject, Scratch& scratch) const;
  void pool_purchases(const Question& question, Scratch& scratch) const;
  void fill_up(const Question& question, Scratch& scratch, std::vector<Pick>& picks) const;
  std::vector<Pick> best_by_ncf(std::size_t count, const Boosts& boosts, Scratch& scratch) const;

  const View& view_;
  Pool<Scratch> scratch_;
  Scratch for_learning_;
  // The choice ranker learns what users choose from the whole catalogue. The click ranker learns what they click in a
  // list.
  Ranker ranker_, click_ranker_;
  ExampleQueue choices_, clicks_;
};

}  // namespace freshet
