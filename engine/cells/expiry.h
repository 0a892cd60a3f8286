#pragma once

#include "engine/cells/cell_store.h"
#include "engine/cells/identity/logins.h"
#include "engine/cells/identity/sourced_facts.h"
#include "engine/cells/profiles.h"
#include "engine/store/time_queue.h"

namespace freshet {

class Books;
using SourcedFactsTable = OptionalTable<NameDigest, SourcedFacts>;

// Ends what the window has passed. Whatever can expire has a check in one queue, under the time of its oldest part.
// Without a window it does nothing. The books expire by themselves, since impressions do so without a window too.
class Expiry {
 public:
  Expiry(Time window, CellStore& cells, Logins& logins, SourcedFactsTable& sourced, Books& books, Profiles& profiles,
         Tables& tables, bool rebuilding);

  // After each was given something of that time.
  void schedule_user(UserId user, Time time);
  void schedule_logins(const NameDigest& alias, Time time);
  void schedule_sourced_facts(const NameDigest& user, Time time);
  void schedule_profile(const NameDigest& user, Time time);
  void schedule_erasure(const NameDigest& user, Time until) { schedule(Subject::kErasure, user, until); }
  void schedule_if_dormant(std::string_view item);

  // For a user who acts, since their list must not wait for the expiry of others.
  void catch_up(UserId user);
  bool is_due() const {
    return queue_.has_any_before(cells_.horizon()) || cells_.catalog().has_any_to_lapse(cells_.horizon());
  }
  // Makes the earliest check, and returns what it cost.
  std::size_t step();
  // A login decides who owns the events of one window after it, so it is kept for two.
  Time login_horizon() const { return earlier_by(window_, cells_.horizon()); }

  // For a rebuild, which starts with an empty queue.
  void schedule_oldest(UserId user);
  void schedule_all_but_users();

 private:
  enum class Subject : std::uint64_t { kUser, kErasure, kDormantItem, kLogins, kSourcedFacts, kProfile };
  struct Check {
    Time time = 0;
    Subject subject = Subject::kUser;
    NameDigest key;  // Of a name; or, for kUser, the user's number in `low`.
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
