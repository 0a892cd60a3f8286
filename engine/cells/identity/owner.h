#pragma once

#include <string>

#include "engine/cells/name_digest.h"
#include "engine/events/event.h"

namespace freshet {

// Tells whence a user has an event: it is their own, or it came with only an alias, and a login gave it to them. Such
// an event keeps its source, since a login that arrives later may give it to somebody else.
using Source = std::uint64_t;
inline constexpr Source kOwnSource = 0;
inline Source source_of(const NameDigest& alias) { return alias.low | 1; }

// An account, or an alias as a user of its own.
struct Owner {
  NameDigest key;
  std::string_view name;
  Source source = kOwnSource;  // Of the events in question.

  bool is_alias() const { return name.starts_with(kAliasPrefix); }
};

// An event whose owner and time are settled.
struct OwnedEvent {
  const Event& event;
  Owner owner;
  Time time = 0;
  ItemId item = kNoId;  // If it was looked up ahead. The item may have been added since.
};

// The events of one alias, from `first` to `last` inclusive, get another owner.
struct Handover {
  Owner from, to;  // If `to` has no name, the events are erased.
  Time first = 0, last = 0;

  bool takes(Source source, Time time) const { return source == from.source && time >= first && time <= last; }
};

}  // namespace freshet
