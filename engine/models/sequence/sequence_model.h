#pragma once

#include "engine/answers/queries.h"
#include "engine/base/id_marks.h"
#include "engine/base/workers.h"
#include "engine/models/model.h"
#include "engine/models/sequence/sequence_scorer.h"

namespace freshet {

// Trains the sequence network on the cells, and stores the items' rows. It stores nothing about users, so it serves
// anonymous sessions as well. Results do not depend on threads, caches or restarts.
class SequenceModel final : public Model {
 public:
  // Loads the stored model, or starts a new one if none of this shape is stored.
  SequenceModel(const SequenceSettings& settings, const Cells& cells, Tables& tables, Workers& workers);
  static bool is_stored(const Store& store);
  static void discard_stored(Tables& tables);
  bool is_fresh() const { return is_fresh_; }
  // Makes passes over all the live cells.
  Steps train(std::size_t epochs, const ReportProgress& progress);

  void apply(const Delta& delta) override;
  // What an `update` learns becomes visible at the next one, or at `finish_learning`.
  Steps update(const Budget& budget) override;
  void finish_learning() override;
  std::size_t resident_bytes() const override { return scorer_.resident_bytes(); }
  void end_round(const RoundChanges& changes) override;
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

  const SequenceScorer& scorer() const { return scorer_; }

 private:
  struct Choice {
    UserId user;
    ItemId item;  // kNoId means that a random cell of the user is replayed.
  };

  // The planned training batches. They hold item ids, which `learn` resolves to rows.
  struct Plan {
    struct Batch {
      std::uint32_t examples, targets;
    };
    std::vector<Batch> batches;
    std::vector<std::uint8_t> context_sizes;  // One for each example.
    std::vector<ItemId> contexts, targets;
    std::vector<float> draws;  // One for each target.
    // How much of each vector has been learned.
    struct Progress {
      std::size_t batches = 0, examples = 0, contexts = 0, targets = 0;
    } done;

    std::size_t examples() const { return context_sizes.size(); }
    void clear();
  };

  void grow();
  bool has_row(ItemId item) const { return item < rows_.size() && !rows_[item].empty(); }
  void take_row(ItemId item);
  std::span<const Cell> history_of(UserId user);
  void plan_choice(const Choice& choice);
  void plan_example(std::span<const Cell> cells, std::size_t at);
  void close_batch();
  void start_learning();
  bool learn_slice();
  void learn_next_batch();
  void learn_now();
  bool is_plan_full() const;
  UserId user_to_replay(const Budget& budget);

  const SequenceSettings settings_;
  const Cells& cells_;

  SequenceNetwork network_;
  SequenceScorer scorer_;
  ResidentTable<VectorRecord<float, AlignedFloats>> rows_;
  SingleRecord record_;
  bool is_fresh_ = true;
  Random random_{1};
  std::vector<ItemId> sample_;  // A reservoir sample of the chosen items, from which negatives are drawn.
  std::uint64_t choices_seen_ = 0;
  std::vector<Choice> noted_, drawn_;
  Plan plan_;
  SequenceNetwork::Batch batch_;   // The background job fills this for one batch at a time.
  std::size_t open_examples_ = 0;  // The number of examples in the last batch, until that batch is closed.
  std::vector<ItemId> taken_;      // The items whose rows the plan changes, without duplicates.
  IdMarks is_taken_;               // Marks the items in `taken_`.
  SequenceScorer::Update learned_;
  User scratch_;
  Workers::Job learning_;  // Declared last, so that the job ends before the members that it uses are destroyed.
};

}  // namespace freshet
