#pragma once

#include "engine/base/pool.h"
#include "engine/ranking/blend.h"
#include "engine/ranking/ranker.h"

namespace freshet {

// An item that a user is about to choose.
struct Choice {
  UserId user = 0;
  ItemId item = 0;
  std::optional<Time> time;
};

// Makes recommendations with the chosen model, and trains the blend's ranker. Any thread may make const calls, each
// with scratch space of its own, while the owner changes nothing.
class Recommender {
 public:
  struct Scratch {
    explicit Scratch(const View& view);

    Eligibility eligibility;
    Signals signals;
    Blend blend;
    IdMarks picked;
    NcfQuery query;
    std::vector<ScoredItem> retrieved;
    std::vector<float> probabilities;
    RoughTop top;
    User user;
  };

  Recommender(const View& view, Tables& tables);

  Pool<Scratch>::Lease borrow_scratch() const { return scratch_.borrow(); }
  // Replaces `picks` with the best `count`, filled up with trending.
  void recommend(const Subject& subject, std::size_t count, const ListFilter* filter, Scratch& scratch,
                 std::vector<Pick>& picks) const;
  // Gets a few users' lists ready to be made.
  void look_ahead(std::span<const UserId> users) const;
  // What a user without a list is shown.
  void trending(std::size_t count, const ListFilter* filter, Scratch& scratch, std::vector<Pick>& picks) const;

  // Teaches the ranker. Call it just before the choice changes the cells, with the models up to date.
  void learn(const Choice& choice);
  Ranker& ranker() { return ranker_; }
  const Ranker& ranker() const { return ranker_; }

 private:
  void pick_by_model(const Subject& subject, std::size_t count, Scratch& scratch, std::vector<Pick>& picks) const;
  void pick_by_blend(const Subject& subject, std::size_t count, Scratch& scratch, std::vector<Pick>& picks) const;
  void fill_up(const Subject& subject, std::size_t count, Scratch& scratch, std::vector<Pick>& picks) const;

  const View& view_;
  Pool<Scratch> scratch_;
  Scratch for_learning_;
  Ranker ranker_;
};

}  // namespace freshet
