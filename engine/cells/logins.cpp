#include "engine/cells/logins.h"

#include <algorithm>

namespace freshet {

void Logins::Record::write(ByteWriter& out) const {
  for (const Login& login : logins) {
    out.put_all(login.name);
    out.put(std::array{login.first, login.last});
  }
}

void Logins::Record::read(ByteReader& in) {
  while (!in.done()) logins.push_back({std::string(in.get_text()), in.get<Time>(), in.get<Time>()});
}

std::size_t Logins::Record::heap_size() const {
  std::size_t bytes = heap_bytes(logins);
  for (const Login& login : logins) bytes += heap_bytes(login.name);
  return bytes;
}

const Logins::Login* Logins::owner_at(const NameDigest& alias, Time time) {
  const std::vector<Login>& logins = records_.get(alias).logins;
  const auto found = std::ranges::lower_bound(logins, time, {}, &Login::last);
  return found == logins.end() ? nullptr : &*found;
}

void Logins::add(const std::string& alias, const std::string& account, Time time) {
  // Every event of a visitor who is logged in comes here, so a run of logins to one account is one entry.
  std::vector<Login>& accounts = records_.edit(key_.digest(alias)).logins;
  const auto next = std::ranges::lower_bound(accounts, time, {}, &Login::last);
  if (next != accounts.end() && (next->name == account || next->last == time)) {
    if (next->name == account) next->first = std::min(next->first, time);
  } else if (next != accounts.end() && next->first < time) {
    const Login run_so_far{next->name, next->first, next->first};
    next->first = next->last;
    accounts.insert(next, {run_so_far, {account, time, time}});
  } else if (next != accounts.begin() && (next - 1)->name == account) {
    (next - 1)->last = time;
  } else {
    accounts.insert(next, {account, time, time});
  }
  while (accounts.size() > kMost) {
    accounts.erase(accounts.begin());
    accounts.front().name.clear();  // Or it would be given what belongs to those before it.
  }
  if (account.empty()) return;

  std::vector<Login>& aliases = records_.edit(key_.digest(account)).logins;
  auto known = std::ranges::find(aliases, alias, &Login::name);
  if (known == aliases.end()) known = aliases.insert(known, {alias, time, time});
  known->first = std::min(known->first, time);
  known->last = std::max(known->last, time);
  if (!std::ranges::is_sorted(aliases, {}, &Login::last)) std::ranges::stable_sort(aliases, {}, &Login::last);
  if (aliases.size() <= kMost) return;
  forget_account(aliases.front().name, account, INT64_MAX);
  aliases.erase(aliases.begin());
}

void Logins::forget_account(const std::string& alias, const std::string& account, Time until) {
  for (Login& login : records_.edit(key_.digest(alias)).logins) {
    if (login.name == account && login.last <= until) login.name.clear();
  }
}

std::vector<std::string> Logins::erase(const std::string& account, Time until) {
  const NameDigest key = key_.digest(account);
  std::vector<std::string> aliases;
  for (const Login& login : records_.get(key).logins) {
    if (login.first <= until) aliases.push_back(login.name);
  }
  for (const std::string& alias : aliases) forget_account(alias, account, until);
  if (!aliases.empty())
    std::erase_if(records_.edit(key).logins, [until](const Login& login) { return login.last <= until; });
  return aliases;
}

void Logins::expire(const NameDigest& party, Time horizon, const std::function<bool(const std::string&)>& keeps) {
  std::erase_if(records_.edit(party).logins,
                [&](const Login& login) { return login.last < horizon && !keeps(login.name); });
}

}  // namespace freshet
