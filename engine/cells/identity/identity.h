#pragma once

#include "engine/cells/interactions.h"

namespace freshet {

// Decides whose each event is. A login can change that for events that have been applied already, and an erasure
// follows the logins to all that a person did under any name.
class Identity {
 public:
  Identity(CellStore& cells, Logins& logins, Interactions& interactions, Expiry& expiry)
      : cells_(cells), logins_(logins), interactions_(interactions), expiry_(expiry) {}

  Owner owner_of(const Owner& named, Time time);
  void log_in(const Owner& account, const std::string& alias, Time time);
  // A `delete_user`, of an account or an alias.
  CellStore::Task erasing(const Owner& named, Time time, bool has_time);

  // For an event that was dropped or applied: counts it if only the slack of its user's erasure covers it.
  void count_if_just_erased(const NameDigest& user, Time time);
  std::uint64_t just_erased() const { return just_erased_; }  // Since it was opened.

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
