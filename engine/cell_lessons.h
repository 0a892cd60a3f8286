#pragma once

#include "engine/interactions/interactions.h"
#include "engine/ncf/ncf.h"

namespace freshet {

// The cells as NCF sees them: the stored ones, and those that the present round changed.
class CellLessons final : public TrainingData {
 public:
  explicit CellLessons(Interactions& cells) : cells_(cells) {}

  // Other users then teach nothing.
  void keep_to(std::function<bool(UserId)> teaches) { teaches_ = std::move(teaches); }
  void note(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after);
  // The cells that changed since the last call, and that are still live and show interest, in order of arrival. With
  // `only`, just that user's.
  std::vector<Example> take_examples(Tables& tables, UserId only);

  UserId user_count() const override { return cells_.user_count(); }
  ItemId item_count() const override { return static_cast<ItemId>(cells_.catalog().size()); }
  std::uint32_t item_users(ItemId item) const override { return cells_.catalog().totals(item).users; }
  void cells(UserId user, std::size_t most, std::vector<TrainingCell>& out) override;
  void expect(std::span<const UserId> users) const override { cells_.prefetch_users(users); }
  bool has_older_cell(UserId user, ItemId item) override { return cells_.user(user).history.has_cell(item); }

 private:
  Hundredths confidence_of(const Cell& cell) const {
    return !cells_.shows_interest(cell) ? 0 : cell.rated() ? 100 : cell.value;
  }

  Interactions& cells_;
  std::function<bool(UserId)> teaches_;
  struct Change {
    Cell cell;
    UserId user;             // kNoId once it is taken.
    std::uint32_t previous;  // The same user's, counted from 1.
  };

  std::vector<Change> changed_;
  boost::unordered_flat_map<UserId, std::uint32_t> last_change_;
  bool any_ended_ = false;
};

}  // namespace freshet
