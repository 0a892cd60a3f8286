#pragma once

#include "engine/answers/queries.h"
#include "engine/base/id_marks.h"
#include "engine/base/workers.h"
#include "engine/models/model.h"
#include "engine/models/sequence/sequence_scorer.h"

namespace freshet {

// Feeds the sequence network from the cells, and keeps the items' rows. It holds nothing of any user, so it serves an
// anonymous session as well. Results do not depend on threads, caches or restarts.
class SequenceModel final : public Model {
 public:
  // Carries on from the stored model, or starts afresh if there is none of this shape.
  SequenceModel(const SequenceSettings& settings, const Cells& cells, Tables& tables, Workers& workers);
  static bool is_stored(const Store& store);
  static void discard_stored(Tables& tables);
  bool is_fresh() const { return is_fresh_; }
  // Passes over all the live cells. It trims the tables.
  void train(std::size_t epochs, const ReportProgress& progress);

  void apply(const Delta& delta) override;
  void update(const Budget& budget) override;
  // What an `update` learns shows only from the next one on, or from the end of the round.
  std::size_t tolerated_lag() const override { return Budget::kLagOfOtherModels; }
  std::size_t resident_bytes() const override { return scorer_.resident_bytes(); }
  void end_round(const RoundChanges& changes) override;
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

  const SequenceScorer& scorer() const { return scorer_; }

 private:
  struct Choice {
    UserId user;
    ItemId item;  // kNoId for any of the user's, to be learned again.
  };

  // Batches to learn, by item.
  struct Plan {
    struct Batch {
      std::uint32_t examples, targets;
    };
    std::vector<Batch> batches;
    std::vector<std::uint8_t> context_sizes;  // One for each example.
    std::vector<ItemId> contexts, targets;
    std::vector<float> draws;  // One for each target.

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
  void learn();
  void finish_learning();
  void learn_now();
  bool is_plan_full() const;
  UserId user_to_replay(const Budget& budget);

  const SequenceSettings settings_;
  const Cells& cells_;
  Tables& tables_;

  SequenceNetwork network_;
  SequenceScorer scorer_;
  ResidentTable<VectorRecord<float, AlignedFloats>> rows_;
  SingleRecord record_;
  bool is_fresh_ = true;
  Random random_{1};
  std::vector<ItemId> sample_;  // Of the choices so far, for negatives.
  std::uint64_t choices_seen_ = 0;
  std::vector<Choice> noted_, drawn_;
  Plan plan_;
  SequenceNetwork::Batch batch_;   // The job finds the rows of one at a time.
  std::size_t open_examples_ = 0;  // Those of the last batch, until it is closed.
  std::vector<ItemId> taken_;      // The items whose rows the plan changes,
  IdMarks is_taken_;               // each once.
  SequenceScorer::Update learned_;
  User scratch_;
  Workers::Job learning_;  // Last, so that it ends before what it uses.
};

}  // namespace freshet
