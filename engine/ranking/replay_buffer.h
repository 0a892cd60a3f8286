#pragma once

#include <optional>

#include "engine/ranking/feature_schema.h"
#include "engine/ranking/feature_table.h"
#include "engine/store/resident_table.h"

namespace freshet {

// Some of the ranker's past examples, to learn from again: a step costs a tenth of making an example. They hold only
// features, at a byte each, and name no user and no item. For the thread that owns the engine.
class ReplayBuffer {
 public:
  static constexpr std::size_t kExamples = 400;

  ReplayBuffer(Tables& tables, TableTag tag, const FeatureSchema& schema);

  void put(std::size_t place, const FeatureTable& candidates, std::size_t chosen);
  // Fills the table and returns the chosen candidate, if there is an example with today's features at that place.
  std::optional<std::size_t> get(std::size_t place, FeatureTable& candidates) const;

 private:
  std::uint64_t schema_digest_ = 0;
  ResidentTable<VectorRecord<char>> examples_;
};

}  // namespace freshet
