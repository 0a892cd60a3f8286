#pragma once

#include "engine/models/ncf/item_search.h"
#include "engine/models/ncf/trainer.h"

namespace freshet::neural {

// The private implementation of Ncf. It is also the table that stores everything except the users' and items' rows.
struct Parts final : Table {
  Parts(const NcfSettings& settings, Tables& tables, TrainingData& data);

  // Returns false and changes nothing if no model of this shape is stored.
  bool load();
  Steps train(std::size_t epochs, bool halves_apart, const ReportEpoch& report);
  bool is_checkpointing() const { return tables_.is_checkpointing(); }
  void freeze() override;
  bool flush() override;
  std::size_t resident_bytes() override;

  Parameters model;
  Trainer trainer;
  ItemIndex for_users, for_items;
  bool fresh = false;
};

// The private implementation of NcfQuery.
struct QueryState {
  std::vector<float> user, probe, zeros, scores;
  UserRow stored;
  std::vector<ItemId> items;
  SearchScratch search;
  MiniBatch batch;
  Workspace work;
};

}  // namespace freshet::neural
