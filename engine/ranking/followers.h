#pragma once

#include "engine/base/workers.h"
#include "engine/interactions/cell.h"
#include "engine/store/resident_table.h"

namespace freshet {

// "Chosen soon after": for each item, the items that most often come just behind it in users' histories.
// Each item has room for a fixed number, so a weight can fall short of the true count, but it never exceeds it:
// a cell that is taken back leaves nothing behind.
class Followers {
 public:
  static constexpr std::size_t kReach = 8, kRoom = 96;

  struct Entry {
    ItemId item = 0;
    std::int32_t weight = 0;
  };

  Followers(Tables& tables, Workers& workers, bool discard_stored);

  void grow(std::size_t items) { rows_.grow(items); }
  // As CellObserver::recent_changed.
  void note(std::span<const Cell> recent, std::size_t at, int sign);
  void update();

  std::span<const Entry> of(ItemId item) const { return rows_[item].values; }
  // What one user adds who chose `later` this many places behind `earlier`.
  static std::int32_t weight(const Cell& earlier, const Cell& later, std::size_t places);

 private:
  struct Change {
    std::vector<Entry>* row;
    ItemId earlier;
    Entry later;
  };

  Workers& workers_;
  ResidentTable<VectorRecord<Entry>> rows_;
  std::vector<Change> changes_;
};

}  // namespace freshet
