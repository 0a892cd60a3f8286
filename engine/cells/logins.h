#pragma once

#include "engine/cells/name_digest.h"
#include "engine/store/cached_table.h"

namespace freshet {

// Which accounts an alias has logged in to and when, and for each account, its aliases. Aliases go by their names as
// users. Any thread may make const calls while the owner changes nothing.
class Logins {
 public:
  // For an account, and for an alias. The oldest give way.
  static constexpr std::size_t kMost = 64;
  struct Login {
    std::string name;  // The other party. Empty for an account that is erased or forgotten.
    Time first = 0, last = 0;
  };
  struct Record {
    std::vector<Login> logins;  // By `last`.

    void write(ByteWriter& out) const;
    void read(ByteReader& in);
    bool empty() const { return logins.empty(); }
    std::size_t heap_size() const;
  };

  Logins(const DigestKey& key, Tables& tables) : key_(key), records_(tables, TableTag::kLogins) {}

  // The login that hands over the alias's events of this time, if there has been one.
  const Login* owner_at(const NameDigest& alias, Time time);
  // With an empty account, the alias's events up to then are nobody's.
  void add(const std::string& alias, const std::string& account, Time time);
  // Forgets the account's logins up to that time, and returns their aliases.
  std::vector<std::string> erase(const std::string& account, Time until);
  void expire(const NameDigest& party, Time horizon, const std::function<bool(const std::string&)>& keeps);

  const Record& of(const NameDigest& party) { return records_.get(party); }
  const Record& peek(const NameDigest& party, Record& scratch) const { return records_.peek(party, scratch); }
  void for_each(const std::function<void(const NameDigest&, const Record&)>& visit) const { records_.for_each(visit); }

 private:
  void forget_account(const std::string& alias, const std::string& account, Time until);

  const DigestKey& key_;
  CachedTable<NameDigest, Record> records_;
};

}  // namespace freshet
