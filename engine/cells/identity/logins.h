#pragma once

#include "engine/cells/identity/owner.h"
#include "engine/store/optional_table.h"

namespace freshet {

// Records which accounts each alias (an anonymous id, such as a cookie) has logged in to, and when. That decides who
// owns the events that came with only an alias. A record holds its own name but only the digests of other names, so an
// erasure has just one place to clear. Any thread may call the const methods while the owner thread is not writing.
class Logins {
 public:
  // A login claims the alias's events for this long before and after it.
  static constexpr Time kClaimSpan = kHour;

  struct Login {
    Time time = 0;
    std::uint32_t account = 0;  // An index into Alias::accounts.
    std::uint32_t is_erased = 0;
  };
  struct Link {
    NameDigest account;
    std::uint64_t is_mutual = 0;  // Whether the account's record also lists this alias.
  };
  struct Alias {
    std::string name;  // The alias as a user's name, with its prefix. It is empty after an erasure.
    std::vector<Link> accounts;
    std::vector<Login> logins;   // Sorted by time, and then by arrival.
    Time erased_until = kNever;  // Set by a `delete_user` that named the alias itself.
    Time expiry_check = kNever;

    void write(ByteWriter& out) const;
    void read(ByteReader& in);
    bool empty() const { return logins.empty() && erased_until == kNever; }
    std::size_t heap_size() const { return heap_bytes(name) + heap_bytes(accounts) + heap_bytes(logins); }
  };
  struct Account {
    std::string name;
    std::vector<NameDigest> aliases;  // In order of arrival.

    void write(ByteWriter& out) const;
    void read(ByteReader& in);
    bool empty() const { return aliases.empty(); }
    std::size_t heap_size() const { return heap_bytes(name) + heap_bytes(aliases); }
  };
  struct Claim {
    Owner account;
    Time login = 0;
  };

  Logins(Tables& tables, Time window);

  // Returns the account that owns the alias's event at that time, or nothing if the event is the alias's own.
  std::optional<Claim> claim_on(const NameDigest& alias, Time time);
  // Records a login, and returns the ranges of events that change their owner. The name of an alias or account that is
  // erased by then is not stored.
  std::vector<Handover> add(const Owner& alias, bool alias_is_erased, const Owner& account, bool account_is_erased,
                            Time time);

  // Removes and returns the account's aliases. Call `erase_logins` for each, which restores those that have later
  // logins.
  std::vector<NameDigest> unlink(const NameDigest& account);
  // Marks the account's logins up to that time as erased. Returns the time of the last, or kNever if there is none.
  Time erase_logins(const NameDigest& alias, const NameDigest& account, Time until);
  // Drops the stored name of this alias or account, unless a login after that time needs it.
  void erase_names(const NameDigest& party, Time until);
  // Marks the alias as erased up to that time, and returns every account that may hold its events.
  std::vector<Owner> erase_alias(const NameDigest& alias, Time until);
  // Forgets the logins before that time.
  void expire(const NameDigest& alias, Time before);

  const Alias& of(const NameDigest& alias) { return aliases_.get(alias); }
  void set_expiry_check(const NameDigest& alias, Time time) { aliases_.edit(alias).expiry_check = time; }
  void for_each_alias(const std::function<void(const NameDigest&, const Alias&)>& visit) const {
    aliases_.for_each(visit);
  }
  std::optional<NameDigest> last_account_of(const NameDigest& alias) const;
  void export_events(const NameDigest& account, std::vector<Event>& events) const;

 private:
  const Login* claiming_login(const Login* last, const Login* next, Time time) const;
  Owner owner_by(const Owner& alias, const Alias& record, const Login* login);

  const Time window_;
  OptionalTable<NameDigest, Alias> aliases_;
  OptionalTable<NameDigest, Account> accounts_;
};

}  // namespace freshet
