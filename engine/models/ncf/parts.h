#pragma once

#include "engine/models/ncf/item_search.h"
#include "engine/models/ncf/trainer.h"

namespace freshet::neural {

// What is behind Ncf. As a table, it stores all that is not a user's or an item's row.
struct Parts final : Table {
  Parts(const NcfSettings& settings, Tables& tables, TrainingData& data);

  // False, with nothing changed, if no model of this shape is stored.
  bool load();
  void build_indexes();
  void train(std::size_t epochs, bool halves_apart, const ReportEpoch& report);
  void freeze() override;
  bool flush() override;
  std::size_t resident_bytes() override;

  Parameters model;
  Trainer trainer;
  ItemIndex for_users, for_items;
  bool fresh = false;
};

// What is behind NcfQuery.
struct QueryState {
  std::vector<float> user, probe, zeros, scores;
  UserRow stored;
  std::vector<ItemId> items;
  SearchScratch search;
  MiniBatch batch;
  Workspace work;
};

}  // namespace freshet::neural
