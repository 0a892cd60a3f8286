#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <set>

#include "engine/store/tables.h"

namespace freshet {

// Decides which idle user's list to refresh next. A user is refreshed at a rate that grows with the chance of their
// return: a frequent visitor who has just left comes up often, and less often the longer they stay away. The clock
// counts events, so it needs no tuning to the pace of a log. The queue keeps only the users most likely to return.
class RefreshQueue {
 public:
  RefreshQueue(Tables& tables, TableTag tag);

  void advance(std::size_t events) { clock_ += events; }
  void note_active(UserId user);
  // Adds a user who has not been seen to act, as in a backfill, and who is therefore taken to be long idle.
  void add_if_room(UserId user);
  void remove(UserId user);
  // Appends up to `count` distinct users to `users`. It skips those who have been active since the clock last advanced.
  void take(std::size_t count, std::vector<UserId>& users);

  std::size_t resident_bytes() const { return 112 * places_.size(); }

 private:
  struct Place {
    double turn = 0;
    std::uint64_t last_active = 0;
    float visits = 0;
    UserId user = 0;
  };

  void schedule(Place& place);

  SingleRecord record_;
  std::uint64_t clock_ = 0;
  double present_turn_ = 0;
  boost::unordered_flat_map<UserId, Place> places_;
  std::set<std::pair<double, UserId>> turns_;
};

}  // namespace freshet
