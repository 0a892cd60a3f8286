#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/models/ncf/ncf.h"

namespace freshet::testing {

// Cells in memory, for training NCF without an engine.
class MemoryCells : public TrainingData {
 public:
  // False, with nothing changed, if the cell exists.
  bool add(const Example& cell) {
    if (!keys_.insert(key_of(cell.user, cell.item)).second) return false;
    if (cell.user >= by_user_.size()) by_user_.resize(cell.user + 1);
    if (cell.item >= item_users_.size()) item_users_.resize(cell.item + 1);
    by_user_[cell.user].push_back({cell.item, cell.confidence});
    ++item_users_[cell.item];
    return true;
  }

  void erase(UserId user, ItemId item) {
    if (keys_.erase(key_of(user, item)) == 0) return;
    std::erase_if(by_user_[user], [item](TrainingCell cell) { return cell.item == item; });
    --item_users_[item];
  }

  bool has(UserId user, ItemId item) const { return keys_.contains(key_of(user, item)); }

  UserId user_count() const override { return static_cast<UserId>(by_user_.size()); }
  ItemId item_count() const override { return static_cast<ItemId>(item_users_.size()); }
  std::uint32_t item_users(ItemId item) const override { return item_users_[item]; }
  void cells(UserId user, std::vector<TrainingCell>& out) override {
    out = by_user_[user];
    cells_read += out.size();
  }
  std::size_t mark_items(UserId user, std::size_t most, std::size_t size, IdMarks& marks) override {
    const auto newest = std::span(by_user_[user]).last(std::min(most, by_user_[user].size()));
    marks.assign(size, newest, &TrainingCell::item);
    cells_read += newest.size();
    return newest.size();
  }
  void add_cells(UserId user, std::span<const std::uint32_t> ages, std::vector<TrainingCell>& out) override {
    for (const std::uint32_t age : ages) out.push_back(by_user_[user].rbegin()[age]);
    cells_read += ages.size();
  }

  std::size_t cells_read = 0;

 private:
  static std::uint64_t key_of(UserId user, ItemId item) { return std::uint64_t{user} << 32 | item; }

  std::vector<std::vector<TrainingCell>> by_user_;
  std::vector<std::uint32_t> item_users_;
  boost::unordered_flat_set<std::uint64_t> keys_;
};

}  // namespace freshet::testing
