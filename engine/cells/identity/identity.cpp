#include "engine/cells/identity/identity.h"

namespace freshet {
namespace {

// An erasure reaches this far past its own time, so that it also covers events from a clock that ran fast.
constexpr Time kErasureSlack = kHour;

}  // namespace

Owner Identity::owner_of(const Owner& named, Time time) {
  if (!named.is_alias()) return named;
  const std::optional<Logins::Claim> claim = logins_.claim_on(named.key, time);
  if (!claim) return named;
  // Erasing one account spares the alias's events that another account owned by then. Events that the alias itself
  // owned then stay erased, so a later login must not claim them.
  const Time erased_until = cells_.entry_of(named.key).erased_until;
  if (time < logins_.of(named.key).erased_until || (time < erased_until && claim->login > erased_until - kErasureSlack))
    return named;
  return claim->account;
}

void Identity::count_if_just_erased(const NameDigest& user, Time time) {
  const Time erased_until = cells_.entry_of(user).erased_until;
  just_erased_ += static_cast<std::uint64_t>(time < erased_until && time >= erased_until - kErasureSlack);
}

void Identity::log_in(const Owner& account, const std::string& alias, Time time) {
  if (time < expiry_.login_horizon()) return;
  const std::string name = std::string(kAliasPrefix) + alias;
  const Owner visitor{cells_.digest(name), name};
  const Time erased_until = cells_.entry_of(account.key).erased_until;
  const bool is_erased = time < erased_until;
  const bool alias_is_erased = time < cells_.entry_of(visitor.key).erased_until;
  for (const Handover& handover : logins_.add(visitor, alias_is_erased, account, is_erased, time))
    interactions_.hand_over(handover);
  expiry_.schedule_logins(visitor.key, time);
  // The account was erased before this login arrived. Erase the alias too, as the erasure would have if it had known.
  if (const Time until = std::max(erased_until, time + Logins::kClaimSpan + 1);
      is_erased && until > cells_.entry_of(visitor.key).erased_until)
    erase(visitor.key, until);
}

void Identity::erase(const NameDigest& user, Time until) {
  cells_.count_erasure();
  if (until > cells_.entry_of(user).erased_until) {
    cells_.set_erased_until(user, until);
    expiry_.schedule_erasure(user, until);
  }
  interactions_.erase(user, until);
  logins_.erase_names(user, until);
}

void Identity::erase_alias_of(const Owner& account, const NameDigest& alias, Time until) {
  const Time last_login = logins_.erase_logins(alias, account.key, until);
  if (last_login == kNever) return;
  // A login in the hour after the erasure claims events beyond that hour, so erase those too. A log without times has
  // no such hour.
  const Time reach = until == 0 ? until : std::max(until, last_login + Logins::kClaimSpan + 1);
  if (reach > until)
    interactions_.hand_over({{account.key, account.name, source_of(alias)}, {alias}, until, reach - 1});
  erase(alias, reach);
}

CellStore::Task Identity::erasure_task(const Owner& named, Time time, bool has_time) {
  // In a log without times the clock stays at 0, so any slack would block the user's events for ever.
  const Time until = has_time || time != 0 ? time + kErasureSlack : time;
  if (named.is_alias()) {
    for (const Owner& account : logins_.erase_alias(named.key, until))
      interactions_.hand_over({account, {named.key}, kNever, until});
    expiry_.schedule_logins(named.key, until);
    erase(named.key, until);
    return nullptr;
  }
  return [this, key = named.key, name = std::string(named.name), until, aliases = logins_.unlink(named.key),
          next = std::size_t{0}]() mutable {
    if (next == aliases.size()) {
      erase(key, until);
      return false;
    }
    erase_alias_of({key, name}, aliases[next++], until);
    return true;
  };
}

}  // namespace freshet
