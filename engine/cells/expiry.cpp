#include "engine/cells/expiry.h"

#include "engine/cells/books/books.h"

namespace freshet {
namespace {

constexpr Time kBucketsPerWindow = 4096;
// A check that reads a whole record, and that affects no list, runs at most this often in a window.
constexpr Time kChecksPerWindow = 16;

}  // namespace

Expiry::Expiry(Time window, CellStore& cells, Logins& logins, SourcedFactsTable& sourced, Books& books,
               Profiles& profiles, Tables& tables, bool rebuilding)
    : window_(window),
      cells_(cells),
      logins_(logins),
      sourced_(sourced),
      books_(books),
      profiles_(profiles),
      queue_(tables, TableTag::kExpiry, window / kBucketsPerWindow + 1, rebuilding) {}

void Expiry::schedule(Subject subject, const NameDigest& key, Time time) {
  if (window_ > 0 && time != INT64_MAX) queue_.add({time, subject, key});
}

void Expiry::schedule_user(UserId user, Time time) {
  if (window_ == 0 || !is_needed(cells_.user(user).expiry_check, time)) return;
  cells_.set_expiry_check(user, time);
  schedule(Subject::kUser, {.low = user}, time);
}

void Expiry::schedule_oldest(UserId user) {
  cells_.set_expiry_check(user, kNever);
  if (const Time oldest = cells_.oldest_time_of(user); oldest != INT64_MAX) schedule_user(user, oldest);
}

void Expiry::schedule_logins(const NameDigest& alias, Time time) {
  const Time due = std::min(time, INT64_MAX - 1 - window_) + window_;
  if (window_ == 0 || !is_needed(logins_.of(alias).expiry_check, due)) return;
  logins_.set_expiry_check(alias, due);
  schedule(Subject::kLogins, alias, due);
}

void Expiry::schedule_sourced_facts(const NameDigest& user, Time time) {
  if (window_ > 0 && is_needed(sourced_.get(user).expiry_check, time))
    schedule(Subject::kSourcedFacts, user, sourced_.edit(user).expiry_check = time);
}

void Expiry::schedule_profile(const NameDigest& user, Time time) {
  if (window_ == 0 || time == kNever || !is_needed(profiles_.of(user).expiry_check, time)) return;
  profiles_.set_expiry_check(user, time);
  schedule(Subject::kProfile, user, time);
}

void Expiry::schedule_if_dormant(std::string_view item) {
  if (const Item& record = cells_.edit_catalog().get(item); !record.empty())
    schedule(Subject::kDormantItem, cells_.digest(item), record.matters_until());
}

void Expiry::schedule_all_but_users() {
  if (window_ == 0) return;
  cells_.for_each_entry([this](const NameDigest& key, const DirectoryEntry& entry) {
    if (entry.erased_until != kNever) schedule_erasure(key, entry.erased_until);
  });
  cells_.catalog().for_each_dormant(
      [this](const NameDigest& key, const Item& item) { schedule(Subject::kDormantItem, key, item.matters_until()); });
  // These records store the time of their check, so reuse it. A record that has none is due at once.
  logins_.for_each_alias([this](const NameDigest& key, const Logins::Alias& alias) {
    schedule(Subject::kLogins, key, alias.expiry_check);
  });
  profiles_.for_each([this](const NameDigest& key, const Profile& profile) {
    schedule(Subject::kProfile, key, profile.expiry_check);
  });
  sourced_.for_each([this](const NameDigest& key, const SourcedFacts& facts) {
    schedule(Subject::kSourcedFacts, key, facts.expiry_check);
  });
}

void Expiry::catch_up(UserId user) {
  if (window_ == 0) return;
  if (const Time check = cells_.user(user).expiry_check; check != kNever && check < cells_.horizon()) expire_user(user);
}

std::size_t Expiry::expire_user(UserId user) {
  const std::size_t dropped = cells_.drop_until(user, cells_.horizon() - 1);
  schedule_oldest(user);
  return dropped;
}

Time Expiry::next_check_for(Time oldest) const {
  return std::max(oldest, cells_.horizon() + window_ / kChecksPerWindow);
}

void Expiry::expire_logins(const NameDigest& alias) {
  // Keep the last login of an alias that still has events of its own, so that erasing the account finds the alias.
  const bool is_in_use = cells_.entry_of(alias).user != kNoId || books_.of(alias).has_events();
  const std::vector<Logins::Login>& logins = logins_.of(alias).logins;
  logins_.expire(alias, is_in_use && !logins.empty() ? std::min(login_horizon(), logins.back().time) : login_horizon());
  const Logins::Alias& left = logins_.of(alias);
  if (left.empty()) return;
  logins_.set_expiry_check(alias, kNever);
  const Time oldest = left.logins.empty() ? left.erased_until : left.logins.front().time;
  schedule_logins(alias, std::max(oldest, earlier_by(window_, next_check_for(kNever))));
}

void Expiry::expire_sourced_facts(const NameDigest& user) {
  SourcedFacts& facts = sourced_.edit(user);
  facts.drop_until(cells_.horizon() - 1);
  facts.expiry_check = kNever;
  if (!facts.empty()) schedule_sourced_facts(user, next_check_for(facts.oldest()));
}

// A check is skipped if its record has since been scheduled for another time.
std::size_t Expiry::step() {
  if (cells_.catalog().has_any_to_lapse(cells_.horizon())) {
    cells_.edit_catalog().lapse_oldest(cells_.delta());
    return 1;
  }
  const auto [time, subject, key] = queue_.take();
  switch (subject) {
    case Subject::kUser:
      if (const auto user = static_cast<UserId>(key.low); cells_.user(user).expiry_check == time)
        return 1 + expire_user(user);
      break;
    case Subject::kErasure:
      // Users' attributes never expire, so in a state that has any the marker must stay to keep a file's row out.
      if (cells_.entry_of(key).erased_until == time && !profiles_.is_used()) cells_.set_erased_until(key, kNever);
      break;
    case Subject::kLogins:
      if (logins_.of(key).expiry_check == time) expire_logins(key);
      break;
    case Subject::kSourcedFacts:
      if (sourced_.get(key).expiry_check == time) expire_sourced_facts(key);
      break;
    case Subject::kProfile:
      if (profiles_.of(key).expiry_check == time)
        schedule_profile(key, profiles_.expire_context(key, cells_.horizon()));
      break;
    case Subject::kDormantItem: cells_.edit_catalog().expire(key, cells_.horizon());
  }
  return 1;
}

}  // namespace freshet
