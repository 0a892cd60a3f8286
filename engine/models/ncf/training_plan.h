#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/base/id_marks.h"
#include "engine/models/ncf/parameters.h"
#include "engine/models/ncf/training_data.h"

namespace freshet::neural {

// A bounded chunk of training. Samples are planned one user at a time, while that user's cells are at hand to exclude
// from the negatives, and are then run in shuffled order. The plan works on copies of its users' rows, so the
// caches may be trimmed at any time.
class TrainingPlan {
 public:
  // Up to this many positives share one gradient step of their user's vector.
  static constexpr std::size_t kGroupPositives = 4;

  struct Outcome {
    std::uint64_t samples = 0;
    double loss = 0;
  };

  TrainingPlan(Parameters& model, TrainingData& data) : model_(model), data_(data) {}

  // Turns to a user, whose newest `most` items are then kept out of the negatives. Returns what
  // TrainingData::mark_items does.
  std::size_t open_user(UserId user, std::size_t most);
  // Turns to a user, and keeps all their items out of the negatives. Returns their cells that show interest. The caller
  // may reorder these, and they stay valid until the next user is opened.
  std::span<TrainingCell> open_whole_user(UserId user);
  // Adds these cells of the current user to the plan, and samples negatives for them.
  void add(std::span<const TrainingCell> positives);
  Slot slot_for(ItemId item);

  bool is_full() const;
  std::size_t samples() const { return slots_.size(); }
  Outcome run(GradientOptions options, float rate_scale);
  // These two are the halves of `run`. `descend` may run on another thread, while no checkpoint is under way and
  // nothing else uses the model.
  Outcome descend(GradientOptions options, float rate_scale);
  void write_back();

  // As of the last `write_back`.
  std::size_t heap_size() const { return heap_size_; }

 private:
  struct PlannedGroup {
    std::uint32_t user;  // Where the row starts in `user_rows_`.
    std::uint32_t first, first_confidence;
    std::uint16_t positives, size;
    bool moves_items;
  };

  std::uint32_t copy_of_user();
  void add_group(std::uint32_t user, std::span<const TrainingCell> positives);

  void take(const PlannedGroup& planned);
  double step(GradientOptions options, float rate_scale);
  void step_factors(const PlannedGroup& planned, float rate_scale);

  Parameters& model_;
  TrainingData& data_;

  UserId user_ = kNoId;
  bool has_one_cell_ = false;
  std::vector<TrainingCell> cells_;
  IdMarks own_items_;

  boost::unordered_flat_map<UserId, std::uint32_t> copies_;  // Where each row starts in `user_rows_`.
  std::vector<UserId> copied_;
  std::vector<float> user_rows_;
  std::size_t heap_size_ = 0;
  std::vector<PlannedGroup> groups_;
  std::vector<Slot> slots_;
  std::vector<float> confidences_;

  MiniBatch batch_;
  std::vector<float*> item_rows_;
  std::vector<const PlannedGroup*> taken_;
  Workspace work_;
};

template <class Values>
void shuffle(Values&& values, Random& random) {
  for (std::size_t left = values.size(); left > 1; --left) std::swap(values[left - 1], values[random.below(left)]);
}

}  // namespace freshet::neural
