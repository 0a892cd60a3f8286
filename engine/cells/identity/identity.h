#pragma once

#include "engine/cells/interactions.h"

namespace freshet {

// Decides which user each event belongs to. A login can change that for events that have already been applied. An
// erasure follows the logins, so that it reaches all that a person did under any name.
class Identity {
 public:
  Identity(CellStore& cells, Logins& logins, Interactions& interactions, Expiry& expiry)
      : cells_(cells), logins_(logins), interactions_(interactions), expiry_(expiry) {}

  Owner owner_of(const Owner& named, Time time);
  void log_in(const Owner& account, const std::string& alias, Time time);
  // Handles a `delete_user` of an account or an alias. Returns the task that completes it, or null if it is done.
  CellStore::Task erasure_task(const Owner& named, Time time, bool has_time);

  // Counts an event that is dropped only because it lies in the hour after its user's erasure. Call it for any event.
  void count_if_just_erased(const NameDigest& user, Time time);
  std::uint64_t just_erased() const { return just_erased_; }  // Counted since the state was opened.

 private:
  void erase(const NameDigest& user, Time until);
  void erase_alias_of(const Owner& account, const NameDigest& alias, Time until);

  CellStore& cells_;
  Logins& logins_;
  Interactions& interactions_;
  Expiry& expiry_;
  std::uint64_t just_erased_ = 0;
};

}  // namespace freshet
