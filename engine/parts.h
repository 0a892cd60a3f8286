#pragma once

#include "engine/cell_lessons.h"
#include "engine/manifest.h"
#include "engine/neighbors/user_matrix.h"
#include "engine/ranking/recommender.h"
#include "engine/sharding/model_exchange.h"

namespace freshet {

// What the present round has done, for the publisher.
struct RoundChanges {
  std::vector<Example> new_cells, learned;
  std::vector<UserId> outdated_users;       // Their lists may give an item as a reason that they no longer have.
  std::vector<UserId> users_without_cells;  // In order of number.
  std::vector<std::string> availability;
  std::vector<ItemId> removed_items;  // No longer eligible.
  bool items_added = false;           // Some may have become eligible.
};

// The cells and every model, and the routes by which signed changes reach them.
struct EngineParts final : private CellObserver {
  EngineParts(EngineSettings engine_settings, Store& store, Workers& engine_workers, const EngineOptions& options,
              OpeningPlan plan);

  // Brings the cells and the models up to date, and fills `changes`.
  void apply(const Batch& batch);
  // The same without events, for some of what they left to be done.
  void tidy();
  // Once nothing more is to be published about a user or an item without cells, and no list holds it.
  void release_user(UserId user);
  void release_item(ItemId item);
  void end_round();
  bool learns_to_rank() const;
  std::size_t resident_bytes() const;

  // This engine's share of the work, which outside a cluster is all of it.
  bool owns_user(UserId user);
  std::size_t own_events(const Batch& batch) const;
  void keep_own_users(std::vector<UserId>& users);

  const EngineSettings settings;
  Workers& workers;
  Tables tables;
  Manifest manifest;
  std::uint64_t& seq = manifest.seq;
  SingleRecord manifest_record;

  Interactions cells;
  ItemMatrix item_matrix;
  Neighbors item_neighbors;
  std::optional<UserMatrix> user_matrix;
  std::optional<Neighbors> user_neighbors;
  // Made for a query while user neighbours are off. Its answer points into it, so it stays until the next round.
  std::optional<UserMatrix> borrowed_user_matrix;
  Trending trending;
  std::optional<Followers> followers;
  CellLessons lessons{cells};
  std::optional<Ncf> ncf;
  std::optional<Recommender> recommender;  // Always there once the parts are open.
  RoundChanges changes;
  Ownership ownership;
  std::unique_ptr<ModelExchange> exchange;  // Only in a cluster.

 private:
  void rebuild(const ReportProgress& progress);
  void open_user_neighbors(bool rebuilding);
  void open_ncf(const EngineOptions& options);
  void apply_and_learn(std::span<const Event> events);
  std::optional<Choice> choice_in(const Event& event);
  // On the cells that changed: all, or only those of one user.
  void train_ncf(UserId only = kNoId);
  void finish_round(Neighbors::Refresh refresh);
  void update_statistics(Neighbors::Refresh refresh);
  void update_neighbors(Neighbors::Refresh refresh);
  void find_what_ended();

  void item_added(ItemId item) override;
  void item_expected(ItemId item) const override;
  void cell_changed(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) override;
  void recent_changed(UserId user, std::span<const Cell> recent, std::size_t at, int sign) override;
  void availability_changed(const std::string& name, ItemId item) override;
  void user_erased(UserId user) override;
  void between_changes() override;

  bool rebuilding_ = false;
  std::size_t noted_cells_ = 0;
};

}  // namespace freshet
