#pragma once

#include "engine/cells/feedback_notes.h"
#include "engine/cells/identity/owner.h"
#include "engine/store/optional_table.h"

namespace freshet {

// What `user` events have said of one user, and the context of their newest event that had one.
struct Profile {
  struct Attribute {
    std::string name;
    std::optional<AttributeValue> value;  // None once it is removed.
    Time time = 0;
    Source source = kOwnSource;
  };

  // A user who has so many takes no further names.
  static constexpr std::size_t kMostAttributes = 256;

  // By name and then time, so the last of a name holds. There is one for each source, since a login may take it away.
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

// A given context that is not empty stands in for the profile's.
UserTraits traits_in(const Profile& profile, const AttributeValues* given_context);
void add_context_keys(const Profile& profile, const AttributeValues* given_context, std::vector<ContextKey>& keys);

// The users' profiles, by the digest of their name. Any thread may make const calls while the owner changes nothing.
class Profiles {
 public:
  explicit Profiles(Tables& tables) : profiles_(tables, TableTag::kProfiles) {}

  // These three return whether the profile, or the taker's, has changed.
  bool describe(const OwnedEvent& owned);
  bool note_context(const OwnedEvent& owned);
  bool hand_over(const Handover& handover, Time erased_until);
  void erase(const NameDigest& user, Time until);
  // Attributes last, as an item's do. Returns the time of the context that is left, or kNever.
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
