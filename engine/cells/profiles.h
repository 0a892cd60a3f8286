#pragma once

#include "engine/cells/feedback_notes.h"
#include "engine/cells/identity/owner.h"
#include "engine/store/optional_table.h"

namespace freshet {

// The attributes that `user` events have given one user, and the context of their newest event that had one.
struct Profile {
  struct Attribute {
    std::string name;
    std::optional<AttributeValue> value;  // Empty if the attribute was removed.
    Time time = 0;
    Source source = kOwnSource;
  };

  // Once a user has this many attributes, new ones are ignored.
  static constexpr std::size_t kMostAttributes = 256;

  // Sorted by name and then by time, so the last entry of a name is the current one. A name has one entry for each
  // Source, since a login may move that source's entry to another user.
  std::vector<Attribute> attributes;
  AttributeValues context;
  Time context_time = kNever;
  Source context_source = kOwnSource;
  Time expiry_check = kNever;

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return attributes.empty() && context.empty(); }
  std::size_t heap_size() const;
};

// If the given context is not empty, it is used instead of the profile's.
UserTraits traits_in(const Profile& profile, const AttributeValues* given_context);
void add_context_keys(const Profile& profile, const AttributeValues* given_context, std::vector<ContextKey>& keys);

// The users' profiles, keyed by the digest of their name. Any thread may call the const methods while the owner thread
// is not writing.
class Profiles {
 public:
  explicit Profiles(Tables& tables) : profiles_(tables, TableTag::kProfiles) {}

  // These three return whether the profile has changed. For `hand_over`, that is whether there was anything to move.
  bool describe(const OwnedEvent& owned);
  bool note_context(const OwnedEvent& owned);
  bool hand_over(const Handover& handover, Time erased_until);
  void erase(const NameDigest& user, Time until);
  // Only the context expires, never the attributes. Returns the time of the context that is left, or kNever.
  Time expire_context(const NameDigest& user, Time horizon);
  void set_expiry_check(const NameDigest& user, Time time) { profiles_.edit(user).expiry_check = time; }

  bool is_used() const { return profiles_.is_used(); }
  const Profile& of(const NameDigest& user) { return profiles_.get(user); }
  const Profile& peek(const NameDigest& user, Profile& scratch) const { return profiles_.peek(user, scratch); }
  void for_each(const std::function<void(const NameDigest&, const Profile&)>& visit) const {
    profiles_.for_each(visit);
  }
  void export_events(const NameDigest& user, std::vector<Event>& events) const;

 private:
  OptionalTable<NameDigest, Profile> profiles_;
};

}  // namespace freshet
