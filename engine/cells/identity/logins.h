#pragma once

#include "engine/cells/identity/owner.h"
#include "engine/store/optional_table.h"

namespace freshet {

// Which accounts each alias has logged in to and when, and so who owns the events that came with only an alias. A
// record holds its own name and only the digests of others, so an erasure has one place to clear. Any thread may make
// const calls while the owner changes nothing.
class Logins {
 public:
  // A login claims the alias's events for this long before and after it.
  static constexpr Time kReach = kHour;

  struct Login {
    Time time = 0;
    std::uint32_t account = 0;  // A place in Alias::accounts.
    std::uint32_t is_erased = 0;
  };
  struct Link {
    NameDigest account;
    std::uint64_t is_mutual = 0;  // The account's record has this alias.
  };
  struct Alias {
    std::string name;  // As a user's. Empty once it is erased.
    std::vector<Link> accounts;
    std::vector<Login> logins;   // By time, then arrival.
    Time erased_until = kNever;  // By a `delete_user` that named the alias itself.
    Time expiry_check = kNever;

    void write(ByteWriter& out) const;
    void read(ByteReader& in);
    bool empty() const { return logins.empty() && erased_until == kNever; }
    std::size_t heap_size() const { return heap_bytes(name) + heap_bytes(accounts) + heap_bytes(logins); }
  };
  struct Account {
    std::string name;
    std::vector<NameDigest> aliases;  // By arrival.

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

  // The account that owns the alias's event of that time; nothing if it is the alias's own.
  std::optional<Claim> claim_on(const NameDigest& alias, Time time);
  // Returns the events that the login gives to another owner. No name is stored of a party that `is_erased` by then.
  std::vector<Handover> add(const Owner& alias, bool alias_is_erased, const Owner& account, bool account_is_erased,
                            Time time);

  // The account's aliases. It forgets them until `erase_logins` has been called for each.
  std::vector<NameDigest> unlink(const NameDigest& account);
  // Marks the account's logins up to that time as erased, and returns the time of the last; kNever if there is none.
  Time erase_logins(const NameDigest& alias, const NameDigest& account, Time until);
  // Drops the names that no later login needs.
  void erase_names(const NameDigest& party, Time until);
  // Returns every account that may hold events of the alias.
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
  const Login* claiming(const Login* last, const Login* next, Time time) const;
  Owner owner_by(const Owner& alias, const Alias& record, const Login* login);

  const Time window_;
  OptionalTable<NameDigest, Alias> aliases_;
  OptionalTable<NameDigest, Account> accounts_;
};

}  // namespace freshet
