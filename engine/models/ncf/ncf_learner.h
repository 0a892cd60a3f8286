#pragma once

#include "engine/models/model.h"
#include "engine/models/ncf/ncf.h"

namespace freshet {

// Trains NCF on the cells that deltas change, and gives it the stored cells to replay.
class NcfLearner final : public Model, private TrainingData {
 public:
  NcfLearner(const NcfSettings& settings, Cells& cells, Tables& tables, Workers& workers);

  Ncf& ncf() { return ncf_; }

  void load_users(const std::vector<UserId>& users, Workers& workers) override { ncf_.load_users(users, workers); }
  void apply(const Delta& delta) override;
  Steps update(const Budget& budget) override;
  void join() override;
  Steps update_user(UserId user) override;
  void end_round(const RoundChanges& changes) override;
  void forget_user(UserId user) override { ncf_.forget_user(user); }
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

 private:
  struct Change {
    Cell cell;
    UserId user;             // kNoId once the change has been processed.
    std::uint32_t previous;  // The index of this user's previous change plus 1, or 0 if there is none.
  };

  UserId user_count() const override { return cells_.user_count(); }
  ItemId item_count() const override { return static_cast<ItemId>(cells_.catalog().size()); }
  std::uint32_t item_users(ItemId item) const override { return cells_.catalog().totals(item).users; }
  void cells(UserId user, std::vector<TrainingCell>& out) override;
  std::size_t mark_items(UserId user, std::size_t most, std::size_t size, IdMarks& marks) override;
  void add_cells(UserId user, std::span<const std::uint32_t> ages, std::vector<TrainingCell>& out) override;
  void expect(std::span<const UserId> users) const override { cells_.prefetch_users(users); }

  Hundredths confidence_of(const Cell& cell) const {
    return !cells_.shows_interest(cell) ? 0 : cell.rated() ? 100 : cell.value;
  }
  // Turns the change into a training example, if its cell is still live and shows interest.
  void take(Change& change);
  Steps learn(Workers::Job* job);

  Cells& cells_;
  std::vector<Change> changed_;
  boost::unordered_flat_map<UserId, std::uint32_t> last_change_;
  bool any_ended_ = false;
  std::vector<Example> examples_;
  Ncf ncf_;
  Workers::Job descending_;  // Declared last, so that the job ends before the members that it uses are destroyed.
};

}  // namespace freshet
