#pragma once

#include "engine/cells/cell_store.h"
#include "engine/cells/identity/logins.h"
#include "engine/cells/identity/sourced_facts.h"
#include "engine/cells/profiles.h"
#include "engine/store/time_queue.h"

namespace freshet {

class Books;
using SourcedFactsTable = OptionalTable<NameDigest, SourcedFacts>;

// Removes what has left the window. Each record that can expire has a *check* in one queue, under the time of its
// oldest part. Without a window, this class does nothing. Books has its own queue, since impressions expire even then.
class Expiry {
 public:
  Expiry(Time window, CellStore& cells, Logins& logins, SourcedFactsTable& sourced, Books& books, Profiles& profiles,
         Tables& tables, bool rebuilding);

  // Call these after adding something with that time to the record.
  void schedule_user(UserId user, Time time);
  void schedule_logins(const NameDigest& alias, Time time);
  void schedule_sourced_facts(const NameDigest& user, Time time);
  void schedule_profile(const NameDigest& user, Time time);
  void schedule_erasure(const NameDigest& user, Time until) { schedule(Subject::kErasure, user, until); }
  void schedule_if_dormant(std::string_view item);

  // Expires this user's events now. Call it for a user who acts, since their list must not wait for the queue.
  void catch_up(UserId user);
  bool is_due() const {
    return queue_.has_any_before(cells_.horizon()) || cells_.catalog().has_any_to_lapse(cells_.horizon());
  }
  // Runs the earliest check, and returns the amount of work done.
  std::size_t step();
  // A login can decide who owns events up to one window after it, so it is kept for two windows.
  Time login_horizon() const { return earlier_by(window_, cells_.horizon()); }

  // These two refill the queue, which a rebuild starts empty.
  void schedule_oldest(UserId user);
  void schedule_all_but_users();

 private:
  enum class Subject : std::uint64_t { kUser, kErasure, kDormantItem, kLogins, kSourcedFacts, kProfile };
  struct Check {
    Time time = 0;
    Subject subject = Subject::kUser;
    NameDigest key;  // The digest of a name. For kUser, `low` holds the user's id instead.
    auto operator<=>(const Check&) const = default;
  };

  void schedule(Subject subject, const NameDigest& key, Time time);
  bool is_needed(Time scheduled, Time time) const { return scheduled == kNever || time < scheduled; }
  Time next_check_for(Time oldest) const;
  std::size_t expire_user(UserId user);
  void expire_logins(const NameDigest& alias);
  void expire_sourced_facts(const NameDigest& user);

  const Time window_;
  CellStore& cells_;
  Logins& logins_;
  SourcedFactsTable& sourced_;
  Books& books_;
  Profiles& profiles_;
  TimeQueue<Check> queue_;
};

}  // namespace freshet
