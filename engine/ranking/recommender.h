#pragma once

#include "engine/ranking/blend.h"
#include "engine/ranking/ranker.h"

namespace freshet {

// An item that a user is about to choose.
struct Choice {
  UserId user = 0;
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

  // Teaches the ranker. Call it just before the choice changes the cells, with the models up to date.
  void learn(const Choice& choice);
  Ranker& ranker() { return ranker_; }

 private:
  struct Desk;
  void pick_by_model(const Subject& subject, std::size_t count, Desk& desk, std::vector<Pick>& picks) const;
  void fill_up(std::size_t count, bool personal, Desk& desk, std::vector<Pick>& picks) const;

  RankingSources sources_;
  const RecommendSettings& settings_;
  Ranker ranker_;
  std::vector<std::unique_ptr<Desk>> desks_;  // One for each worker.
};

}  // namespace freshet
