#pragma once

#include <future>
#include "engine/base/workers.h"
#include "engine/models/model.h"
#include "engine/models/sequence/sequence_network.h"
#include "engine/queries.h"

namespace freshet {

// Feeds the sequence network from the cells, and keeps the items' rows. It holds nothing of any user, so it serves an
// anonymous session as well. Results do not depend on threads, caches or restarts.
class SequenceModel final : public Model {
 public:
  // Carries on from the stored model, or starts afresh if there is none of this shape.
  SequenceModel(const SequenceSettings& settings, const Cells& cells, Tables& tables, Workers& workers);
  static void discard_stored(Tables& tables);
  bool is_fresh() const { return is_fresh_; }
  // Passes over all the live cells. It trims the tables.
  void train(std::size_t epochs, const ReportProgress& progress);

  void apply(const Delta& delta) override;
  void update(Pace pace) override;
  void join() override;
  std::size_t tolerated_lag() const override { return 128; }
  void end_round(const RoundChanges& changes) override;
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

  const SequenceNetwork& network() const { return network_; }
  // Null for an item that it has not met.
  const float* row_of(ItemId item) const {
    return item < rows_.size() && !rows_[item].empty() ? rows_[item].values.data() : nullptr;
  }

 private:
  struct Choice {
    UserId user;
    ItemId item;
  };

  float* edit_row(ItemId item);
  std::span<const Cell> history_of(UserId user);
  void plan_choice(const Choice& choice);
  void plan_example(std::span<const Cell> cells, std::size_t at);
  void close_batch();
  void learn_planned(bool beside);

  const SequenceSettings settings_;
  const Cells& cells_;
  Tables& tables_;
  const bool has_threads_;
  SequenceNetwork network_;
  ResidentTable<VectorRecord<float>> rows_;
  SingleRecord record_;
  bool is_fresh_ = true;
  Random random_{1};
  std::vector<ItemId> sample_;  // Of the choices so far, for negatives.
  std::uint64_t choices_seen_ = 0;
  std::vector<Choice> noted_;
  SequenceNetwork::Plan plan_;
  std::vector<ItemId> batch_items_;
  User scratch_;
  std::future<void> learning_;  // Last, so that it ends before what it uses.
};

}  // namespace freshet
