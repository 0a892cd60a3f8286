#include "engine/cells/identity/logins.h"

#include <algorithm>

#include "engine/base/check.h"

namespace freshet {

void Logins::Alias::write(ByteWriter& out) const {
  out.put_all(name);
  out.put_all(accounts);
  out.put_all(logins);
  out.put(erased_until);
  out.put(expiry_check);
}

void Logins::Alias::read(ByteReader& in) {
  in.get_all(name);
  in.get_all(accounts);
  in.get_all(logins);
  in.get(erased_until);
  in.get(expiry_check);
}

void Logins::Account::write(ByteWriter& out) const {
  out.put_all(name);
  out.put_all(aliases);
}

void Logins::Account::read(ByteReader& in) {
  in.get_all(name);
  in.get_all(aliases);
}

Logins::Logins(Tables& tables, Time window)
    : window_(window), aliases_(tables, TableTag::kAliases), accounts_(tables, TableTag::kAccounts) {}

// Returns which of the two logins around an event claims it, or null if neither does. docs/events.md has the rule.
const Logins::Login* Logins::claiming_login(const Login* last, const Login* next, Time time) const {
  // The window is measured from the event and not from the clock, so that no event changes owner when a login expires.
  if (last != nullptr && window_ > 0 && last->time < earlier_by(window_, time)) last = nullptr;
  if (last != nullptr && last->time == time) next = nullptr;
  const bool is_same = last != nullptr && next != nullptr && last->account == next->account;
  const bool last_claims = last != nullptr && last->time >= earlier_by(kClaimSpan, time);
  const bool next_claims =
      next != nullptr && (last == nullptr || is_same || earlier_by(kClaimSpan, next->time) <= time);
  if (last_claims && next_claims && !is_same) return nullptr;
  const Login* const claimant = last_claims ? last : next_claims ? next : nullptr;
  // An event that an erased login claims stays with the alias, which is erased too.
  return claimant != nullptr && claimant->is_erased == 0 ? claimant : nullptr;
}

Owner Logins::owner_by(const Owner& alias, const Alias& record, const Login* login) {
  if (login == nullptr) return alias;
  const NameDigest& account = record.accounts[login->account].account;
  return {account, accounts_.get(account).name, source_of(alias.key)};
}

std::optional<Logins::Claim> Logins::claim_on(const NameDigest& alias, Time time) {
  const Alias& record = aliases_.get(alias);
  const auto next = std::ranges::upper_bound(record.logins, time, {}, &Login::time);
  const Login* const login = claiming_login(next == record.logins.begin() ? nullptr : &next[-1],
                                            next == record.logins.end() ? nullptr : &*next, time);
  if (login == nullptr) return std::nullopt;
  return Claim{owner_by({alias}, record, login), login->time};
}

std::vector<Handover> Logins::add(const Owner& alias, bool alias_is_erased, const Owner& account,
                                  bool account_is_erased, Time time) {
  Alias& record = aliases_.edit(alias.key);
  if (!alias_is_erased && !account_is_erased) record.name = alias.name;
  auto link = std::ranges::find(record.accounts, account.key, &Link::account);
  if (link == record.accounts.end()) link = record.accounts.insert(link, {account.key});
  if (!account_is_erased && std::exchange(link->is_mutual, 1) == 0) {
    Account& own = accounts_.edit(account.key);
    own.name = account.name;
    own.aliases.push_back(alias.key);
  }

  const Login login{time, static_cast<std::uint32_t>(link - record.accounts.begin()), account_is_erased ? 1U : 0U};
  reserve_one_more(record.logins);
  const auto place = std::ranges::upper_bound(record.logins, time, {}, &Login::time);
  const Login* const last = place == record.logins.begin() ? nullptr : &place[-1];
  const Login* const next = place == record.logins.end() ? nullptr : &*place;
  if (last != nullptr && last->time == time && last->account == login.account && last->is_erased == login.is_erased)
    return {};

  // Only events between the previous and the next login can change owner. Split that span wherever some login's claim
  // begins or ends, so that each piece has one old and one new owner.
  const Time first = last == nullptr ? kNever : last->time + 1, end = next == nullptr ? INT64_MAX : next->time;
  std::vector<Time> bounds = {first, end};
  for (const Login* each : {last, &login, next}) {
    if (each == nullptr) continue;
    for (const Time bound :
         {earlier_by(kClaimSpan, each->time), each->time, each->time + 1, each->time + kClaimSpan + 1,
          each->time + std::min(window_, INT64_MAX - 1 - std::max<Time>(each->time, 0)) + 1})
      bounds.push_back(std::clamp(bound, first, end));
  }
  sort_unique(bounds);
  std::vector<Handover> handovers;
  for (std::size_t at = 0; at + 1 < bounds.size(); ++at) {
    const Time start = bounds[at];
    const Owner from = owner_by(alias, record, claiming_login(last, next, start));
    const Owner to = owner_by(alias, record,
                              start < time ? claiming_login(last, &login, start) : claiming_login(&login, next, start));
    if (from.key == to.key) continue;
    if (handovers.empty() || handovers.back().last + 1 != start || handovers.back().from.key != from.key ||
        handovers.back().to.key != to.key)
      handovers.push_back({from, to, start});
    handovers.back().last = bounds[at + 1] - 1;
  }
  record.logins.insert(place, login);
  return handovers;
}

std::vector<NameDigest> Logins::unlink(const NameDigest& account) {
  return accounts_.get(account).empty() ? std::vector<NameDigest>()
                                        : std::exchange(accounts_.edit(account).aliases, {});
}

Time Logins::erase_logins(const NameDigest& alias, const NameDigest& account, Time until) {
  Alias& record = aliases_.edit(alias);
  const auto link = std::ranges::find(record.accounts, account, &Link::account);
  FRESHET_CHECK(link != record.accounts.end());
  Time last_erased = kNever;
  link->is_mutual = 0;
  for (Login& login : record.logins) {
    if (&record.accounts[login.account] != &*link) continue;
    if (login.time <= until) {
      login.is_erased = 1;
      last_erased = login.time;
    } else {
      link->is_mutual = 1;
    }
  }
  if (link->is_mutual != 0) accounts_.edit(account).aliases.push_back(alias);
  return last_erased;
}

void Logins::erase_names(const NameDigest& party, Time until) {
  if (const Alias& alias = aliases_.get(party); !alias.logins.empty() && alias.logins.back().time <= until)
    aliases_.edit(party).name = std::string();
  if (const Account& account = accounts_.get(party); account.empty() && !account.name.empty())
    accounts_.edit(party) = {};
}

std::vector<Owner> Logins::erase_alias(const NameDigest& alias, Time until) {
  Alias& record = aliases_.edit(alias);
  record.erased_until = std::max(record.erased_until, until);
  std::vector<Owner> accounts;
  for (const Link& link : record.accounts) {
    if (link.is_mutual != 0) accounts.push_back({link.account, accounts_.get(link.account).name, source_of(alias)});
  }
  return accounts;
}

void Logins::expire(const NameDigest& alias, Time before) {
  Alias& record = aliases_.edit(alias);
  if (record.erased_until < before) record.erased_until = kNever;
  std::erase_if(record.logins, [before](const Login& login) { return login.time < before; });
  const std::vector<Link> links = std::exchange(record.accounts, {});
  std::vector<std::uint32_t> places(links.size(), kNoId);
  for (Login& login : record.logins) {
    if (places[login.account] == kNoId) {
      places[login.account] = static_cast<std::uint32_t>(record.accounts.size());
      record.accounts.push_back(links[login.account]);
    }
    login.account = places[login.account];
  }
  for (std::size_t at = 0; at < links.size(); ++at) {
    if (places[at] != kNoId || links[at].is_mutual == 0) continue;
    Account& account = accounts_.edit(links[at].account);
    account.aliases.erase(std::ranges::find(account.aliases, alias));
    if (account.empty()) account = {};
  }
  if (record.empty()) record = {};
}

std::optional<NameDigest> Logins::last_account_of(const NameDigest& alias) const {
  Alias scratch;
  const Alias& record = aliases_.peek(alias, scratch);
  return record.logins.empty() ? std::nullopt : std::optional(record.accounts[record.logins.back().account].account);
}

// Exports an account's logins. The export of an alias has none, since they would reveal the names of accounts.
void Logins::export_events(const NameDigest& account, std::vector<Event>& events) const {
  Account own;
  Alias scratch;
  for (const NameDigest& key : accounts_.peek(account, own).aliases) {
    const Alias& alias = aliases_.peek(key, scratch);
    for (const Login& login : alias.logins) {
      if (alias.name.empty() || login.is_erased != 0 || alias.accounts[login.account].account != account) continue;
      events.push_back(
          {.action = Action::kIdentify, .time = login.time, .alias = alias.name.substr(kAliasPrefix.size())});
    }
  }
}

}  // namespace freshet
