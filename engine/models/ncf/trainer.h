#pragma once

#include "engine/models/ncf/ncf.h"
#include "engine/models/ncf/training_plan.h"

namespace freshet::neural {

// Decides which cells NCF learns from, and when. `learn` takes a round's cells and replays some older ones. `train`
// goes through all cells in epochs.
class Trainer {
 public:
  Trainer(Parameters& model, TrainingData& data) : model_(model), data_(data), plan_(model, data) {}

  // See Ncf::learn.
  Steps learn(std::span<const Example> examples, Workers::Job* job);
  void finish_learning() { plan_.write_back(); }
  Steps train(std::size_t epochs, bool halves_apart, const ReportEpoch& report);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  std::size_t heap_size() const;

 private:
  std::size_t look_ahead(std::span<const Example> few) const;
  void learn_user(std::span<const Example> examples);
  void replay_other_users(UserId newest);
  void remember(UserId user);
  void plan_drawn(UserId user);

  Parameters& model_;
  TrainingData& data_;
  TrainingPlan plan_;

  // A reservoir sample of past events, holding each event's user. Replayed cells are drawn from these users.
  std::vector<UserId> reservoir_;
  std::uint64_t events_ = 0;
  std::int64_t replays_owed_ = 0;

  std::vector<Example> by_user_;
  std::vector<TrainingCell> drawn_;
  std::vector<std::uint32_t> drawn_ages_;
};

}  // namespace freshet::neural
