#pragma once

#include <bit>
#include <map>
#include <memory>

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/cells/catalog.h"

namespace freshet {

struct HistoryRules : Valuation {
  const Catalog* catalog = nullptr;
  std::size_t cap = SIZE_MAX;

  // Orders cells by time, and then by the item's name.
  bool older(const Cell& left, const Cell& right) const {
    return left.time != right.time ? left.time < right.time : catalog->name(left.id) < catalog->name(right.id);
  }
};

// One user's cells. The newest, up to HistoryRules::cap, are in one array that the models read directly. The rest are
// archived, so that the work for one event is bounded however many cells the user has.
class History {
 public:
  // Called when recent[at] has just joined the recent cells (+1), or is about to leave them (-1).
  using RecentChanged = std::function<void(std::span<const Cell> recent, std::size_t at, int sign)>;

  History() = default;
  History(History&&) = default;
  History& operator=(History&&) = default;

  std::span<const Cell> recent() const { return recent_; }  // Oldest first.
  std::size_t cell_count() const { return recent_.size() + older_count(); }
  std::size_t older_count() const { return archive_ ? archive_->older.size() : 0; }
  bool has_older(ItemId item) const { return archive_ && archive_->older.contains(item); }
  std::optional<Cell> cell(ItemId item, const HistoryRules& rules) const;

  // Visits the cells beyond the cap, in order of item id.
  template <class Visit>
  void for_older_cells(const HistoryRules& rules, Visit visit) const {
    if (older_count() == 0) return;
    for (const auto& [item, entry] : archive_->entries) {
      if (entry.older) visit(*cell_of(entry.facts, rules));
    }
  }

  template <class Visit>
  void for_each_cell(const HistoryRules& rules, Visit visit) const {
    for_older_cells(rules, visit);
    for (const Cell& each : recent_) visit(each);
  }

  // Returns the facts of one of this history's cells. Use only their times and kinds. The cell must outlive the result.
  std::span<const Fact> facts_of(const Cell& cell) const;
  // Returns the value of one of this history's cells, but with a rating as it was before clamping.
  Hundredths stored_value(const Cell& cell) const;

  // `place_of` returns a cell's index among the recent ones, or kAbsent. Pass that to `get_facts` and `set_facts`.
  static constexpr std::size_t kAbsent = SIZE_MAX;
  std::size_t place_of(ItemId item) const;
  void prefetch_place(ItemId item) const;
  void get_facts(ItemId item, std::size_t place, Facts& facts) const;
  // The new facts must not make the cell older. To do that, remove the cell first.
  void set_facts(ItemId item, std::size_t place, const Facts& facts, const HistoryRules& rules,
                 const RecentChanged& changed);
  // Returns every fact. The facts of one cell are adjacent.
  Facts all_facts() const;

  // Returns the oldest fact's time and item. The history must not be empty.
  std::pair<Time, ItemId> oldest_fact();

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return recent_.empty() && !archive_; }
  std::size_t heap_size() const;

 private:
  // Holds the facts that cannot be read off the recent cells: those of cells with several facts, of clamped ratings,
  // and of cells beyond the cap.
  struct Archive {
    struct Entry {
      Facts facts;
      bool older = false;  // Set for a live cell beyond the cap.
    };
    std::map<ItemId, Entry> entries;
    boost::unordered_flat_set<ItemId> older;  // A hash set, since making a list for a bot looks up thousands of items.
    std::size_t fact_count = 0;
    // These heaps are built on first use. Stale entries are skipped when they reach the top.
    std::vector<Cell> newest_older;
    std::vector<std::pair<Time, ItemId>> oldest_facts;
  };

  void archive(ItemId item, const Facts& facts, const HistoryRules& rules, bool older);
  void unarchive(ItemId item);
  void insert_recent(const Cell& cell, const HistoryRules& rules, const RecentChanged& changed);
  void erase_recent(std::size_t place, const RecentChanged& changed);
  void promote_newest_older(const HistoryRules& rules, const RecentChanged& changed);
  std::size_t filter_words() const { return std::bit_ceil(recent_.capacity() / 4); }
  std::uint64_t& filter_word(ItemId item) const { return filter_[item / 64 & (filter_words() - 1)]; }
  void add_to_filter(ItemId item) { filter_word(item) |= std::uint64_t{1} << item % 64; }
  void make_filter();

  std::vector<Cell> recent_;
  // A Bloom filter of the recent cells' items. Most events bring a new item, and this saves searching a long history.
  std::unique_ptr<std::uint64_t[]> filter_;
  std::unique_ptr<Archive> archive_;
};

}  // namespace freshet
