#pragma once

#include <string>

#include "engine/cells/name_digest.h"
#include "engine/events/event.h"

namespace freshet {

// Says how a user came to have an event: either it named the user, or it had only an alias and a login gave it to them.
// Such an event remembers its alias, since a login that arrives later may give it to somebody else.
using Source = std::uint64_t;
inline constexpr Source kOwnSource = 0;
inline Source source_of(const NameDigest& alias) { return alias.low | 1; }

// The user whom an event belongs to. This is an account, or an alias that counts as a user of its own.
struct Owner {
  NameDigest key;
  std::string_view name;
  Source source = kOwnSource;  // How the events in question came to this owner.

  bool is_alias() const { return name.starts_with(kAliasPrefix); }
};

// An event whose owner and time have been resolved.
struct OwnedEvent {
  const Event& event;
  Owner owner;
  Time time = 0;
  ItemId item = kNoId;  // Looked up in advance. If it is kNoId, the item may have been added since.
};

// Moves the events of one alias, from `first` to `last` inclusive, to another owner.
struct Handover {
  Owner from, to;  // If `to` has no name, the events are erased.
  Time first = 0, last = 0;

  bool takes(Source source, Time time) const { return source == from.source && time >= first && time <= last; }
};

}  // namespace freshet
