#pragma once

#include <optional>

#include "engine/ranking/feature_schema.h"
#include "engine/ranking/feature_table.h"
#include "engine/store/resident_table.h"

namespace freshet {

// Keeps some of the ranker's past examples for replay, since a training step costs a tenth as much as making an
// example. An example holds only quantised features, and identifies no user or item. Only the thread that owns the
// engine may use the buffer, unless it lends it to a job.
class ReplayBuffer {
 public:
  static constexpr std::size_t kExamples = 400;

  ReplayBuffer(Tables& tables, TableTag tag, const FeatureSchema& schema);

  void put(std::size_t place, const FeatureTable& candidates, std::size_t chosen);
  // Fills the table and returns the index of the chosen candidate. Returns nothing if the place is empty, or if its
  // example was stored with different features.
  std::optional<std::size_t> get(std::size_t place, FeatureTable& candidates) const;

  // See ResidentTable::lend.
  bool lend() { return examples_.lend(); }
  void take_back() { examples_.take_back(); }

 private:
  std::uint64_t schema_digest_ = 0;
  ResidentTable<VectorRecord<char>> examples_;
};

}  // namespace freshet
