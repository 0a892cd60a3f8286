#pragma once

#include <bitset>

#include "engine/base/steps.h"
#include "engine/cells/cells.h"
#include "engine/store/time_queue.h"

namespace freshet {

// Counts exactly how many users had an event of the given types with each item within a sliding period. Any thread may
// make const calls while the owner changes nothing.
class PopularityCounts {
 public:
  struct Entry {
    ItemId item = 0;
    std::int32_t users = 0;
  };
  struct Leads {
    const Catalog* catalog;
    bool operator()(const Entry& left, const Entry& right) const {
      return left.users != right.users ? left.users > right.users
                                       : catalog->name(left.item) < catalog->name(right.item);
    }
  };

  PopularityCounts(const Cells& cells, const Scenario& scenario, Tables& tables, TableTag tag);

  void count(ItemId item, std::span<const Fact> before, std::span<const Fact> after);
  void count_all_cells();
  // Subtracts the events that have fallen out of the period.
  Steps move_on();
  bool equals_recount() const;

  const std::bitset<256>& kinds() const { return kinds_; }
  std::int32_t users_of(ItemId item) const { return item < counts_.size() ? counts_[item].count : 0; }
  const std::set<Entry, Leads>& ranking() const { return ranking_; }
  std::size_t resident_bytes() const { return 48 * ranking_.size(); }

 private:
  // A vote is cancelled by queueing a copy with the opposite sign. The two then expire together.
  struct Vote {
    Time time = 0;
    ItemId item = 0;
    std::int32_t sign = 0;
    auto operator<=>(const Vote&) const = default;
  };

  std::optional<Time> counted_time(std::span<const Fact> facts) const;
  void for_each_vote(const std::function<void(ItemId, Time)>& visit) const;
  void vote(ItemId item, Time time, int sign);
  void add(ItemId item, int sign);

  const Cells& cells_;
  const Time period_;
  std::bitset<256> kinds_;
  ResidentTable<CountRecord<std::int32_t>> counts_;  // Each item's users.
  TimeQueue<Vote> votes_;
  Time horizon_;
  std::set<Entry, Leads> ranking_;
};

}  // namespace freshet
