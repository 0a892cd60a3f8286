#pragma once

#include "engine/ranking/blend.h"
#include "engine/ranking/ranker.h"

namespace freshet {

// An item that a user chose, with the time of the choice. The user is kNoId if new.
struct Choice {
  UserId user = kNoId;
  ItemId item = 0;
  std::optional<Time> time;
};

// Makes recommendations with the chosen model, and trains the blend's ranker.
class Recommender {
 public:
  Recommender(const RankingSources& sources, const RecommendSettings& settings, Tables& tables, Workers& workers);
  ~Recommender();

  // For the owner, before each group of `recommend` calls.
  void prepare();
  // For any worker while the owner changes nothing. Replaces `picks` with the best `count`, filled up with trending.
  void recommend(const Subject& subject, std::size_t count, const ListFilter* filter, std::size_t worker,
                 std::vector<Pick>& picks) const;
  // Gets a few users' lists ready to be made. For the same callers.
  void look_ahead(std::span<const UserId> users) const;
  // What a user without a list is shown. For the owner.
  void trending(std::size_t count, const ListFilter* filter, std::vector<Pick>& picks) const;

  // How many of a round's events to learn from, of which `own_events` are this engine's share. Each costs a list.
  std::size_t lessons_wanted(std::size_t events, std::size_t own_events) const;
  // Call it before the choices change the cells.
  void learn(std::span<const Choice> choices);
  Ranker& ranker() { return ranker_; }

 private:
  struct Desk;
  struct Lesson {
    FeatureTable candidates;
    std::size_t chosen = 0;
  };

  void pick_by_model(const Subject& subject, std::size_t count, Desk& desk, std::vector<Pick>& picks) const;
  void fill_with_trending(std::size_t count, bool with_scores, Desk& desk, std::vector<Pick>& picks) const;

  RankingSources sources_;
  const RecommendSettings& settings_;
  Workers& workers_;
  Ranker ranker_;
  std::vector<std::unique_ptr<Desk>> desks_;  // One for each worker.
  std::vector<Lesson> lessons_;
};

}  // namespace freshet
