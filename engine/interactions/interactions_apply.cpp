// How events change the cells.
#include "engine/interactions/interactions.h"

namespace freshet {
namespace {

// An erasure counts as this much later than its time, so that no event from a fast clock outlives it.
constexpr Time kErasureSlack = kHour;

}  // namespace

template <class Edit>
bool Interactions::change_cell(UserId user, ItemId item, const Edit& edit, const Valuation* counted_by) {
  const History& unchanged = users_.get(user).history;
  const std::size_t place = unchanged.place_of(item);
  unchanged.get_facts(item, place, old_facts_);
  new_facts_ = old_facts_;
  edit(new_facts_);
  if (new_facts_ == old_facts_ && counted_by == nullptr) {
    if (unchanged.cell_count() == 0) emptied_.push_back(user);
    return false;
  }
  History& history = users_.edit(user).history;
  const bool was_live = history.cell_count() > 0;
  history.set_facts(item, place, new_facts_, rules_,
                    [this, user](std::span<const Cell> recent, std::size_t at, int sign) {
                      observer_.recent_changed(user, recent, at, sign);
                    });
  live_users_ += static_cast<int>(history.cell_count() > 0) - static_cast<int>(was_live);
  if (history.cell_count() == 0) emptied_.push_back(user);
  count(user, cell_of(old_facts_, counted_by != nullptr ? *counted_by : rules_), cell_of(new_facts_, rules_));
  return true;
}

void Interactions::count(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
  for (const auto& [facts, sign] : {std::pair{&new_facts_, +1}, std::pair{&old_facts_, -1}}) {
    const std::optional<Cell>& cell = sign > 0 ? after : before;
    if (!cell) continue;
    live_cells_ += sign;
    catalog_.count(*cell, sign);
    if (cell->rated()) ratings_.count(stored_rating(*facts), sign);
  }
  for (const Fact& fact : new_facts_) {
    for (std::size_t at = 0; at < raters_beyond_.size() && std::abs(fact.value) > RatingCounts::kUsualBounds[at]; ++at)
      raters_beyond_[at].insert(user);
  }
  if (before == after) return;
  if (!before) columns_.edit(after->id).add(user);
  if (!after) columns_.edit(before->id).remove(user);
  observer_.cell_changed(user, before, after);
}

void Interactions::apply(std::span<const Event> events) {
  for (std::size_t first = 0; first < events.size(); first += kLookAhead) {
    const std::span<const Event> few = few_from(events, first);
    const std::array<Lookup, kLookAhead> lookups = look_up(few);
    for (std::size_t at = 0; at < few.size(); ++at) {
      apply(few[at], lookups[at]);
      trim_now_and_then();
    }
  }
  update_scale();
}

std::array<Interactions::Lookup, kLookAhead> Interactions::look_up(std::span<const Event> few) const {
  std::array<Lookup, kLookAhead> lookups;
  std::array<NameDigest, kLookAhead> keys;
  std::array<ItemId, kLookAhead> items{};
  std::array<UserId, kLookAhead> users{};
  for (std::size_t at = 0; at < few.size(); ++at) keys[at] = lookups[at].user = digest(few[at].user);
  for (std::size_t at = 0; at < few.size(); ++at) items[at] = lookups[at].item = catalog_.find(few[at].item);
  for (const ItemId item : std::span(items).first(few.size())) {
    if (item == kNoId) continue;
    prefetch_line(&catalog_[item].deleted_at);
    prefetch_line(&catalog_.totals(item));
    observer_.item_expected(item);
  }
  directory_.look_ahead(std::span(keys).first(few.size()),
                        [&](std::size_t at, const DirectoryEntry& entry) { users[at] = entry.user; });
  columns_.look_ahead(std::span(items).first(few.size()),
                      [](std::size_t, const Column& column) { column.prefetch_end(); });
  prefetch_users(std::span(users).first(few.size()));
  return lookups;
}

void Interactions::apply(const Event& event, const Lookup& lookup) {
  switch (event.action) {
    case Action::kInteract: return interact(event, lookup);
    case Action::kDeleteCell: return delete_cell(event, lookup);
    case Action::kDeleteUser: return erase_user(lookup.user, time_of(event) + kErasureSlack);
    case Action::kDeleteItem: return erase_item(event.item, time_of(event));
    case Action::kDescribeItem: return describe_item(event);
  }
}

Time Interactions::horizon() const {
  const Time newest = clock_.newest();
  return settings_.window == 0 || newest < kNever + settings_.window ? kNever : newest - settings_.window;
}

// kDeleteKind for a type that has no weight.
FactKind Interactions::kind_of(const std::string& type) const {
  const auto found = std::find(kind_names_.begin() + kDislikeKind, kind_names_.end(), type);
  const auto kind = static_cast<FactKind>(found - kind_names_.begin());
  return found != kind_names_.end() && (kind == kDislikeKind || rules_.weights[kind] > 0) ? kind : kDeleteKind;
}

bool Interactions::is_overruled(const Event& event, const DirectoryEntry& user, ItemId item) {
  const Time time = time_of(event);
  if (time < horizon() || time < user.erased_until) return true;
  if (time < (item != kNoId ? catalog_[item] : catalog_.get(event.item)).deleted_at) return true;
  return time < newest_marker_ && user.user != kNoId && time < markers_.get(user.user).time_of(digest(event.item));
}

std::span<Fact> Interactions::facts_of(const Event& event, ItemId item) {
  const FactKind kind = event.type.empty() ? kUntypedKind : kind_of(event.type);
  stated_.clear();
  if (kind == kDeleteKind) return {};
  if (event.rating) stated_.push_back({time_of(event), item, *event.rating, kRatingKind});
  if (!event.rating || kind != kUntypedKind) stated_.push_back({time_of(event), item, 0, kind});
  return stated_;
}

bool Interactions::would_change(const Event& event) {
  const DirectoryEntry& entry = directory_.get(digest(event.user));
  const ItemId item = catalog_.find(event.item);
  if (is_overruled(event, entry, item)) return false;
  old_facts_.clear();
  if (entry.user != kNoId && item != kNoId) {
    const History& history = users_.get(entry.user).history;
    history.get_facts(item, history.place_of(item), old_facts_);
  }
  new_facts_ = old_facts_;
  for (const Fact& fact : facts_of(event, item)) add_fact(new_facts_, fact);
  return cell_of(new_facts_, rules_) != cell_of(old_facts_, rules_);
}

void Interactions::interact(const Event& event, const Lookup& lookup) {
  ItemId item = lookup.item != kNoId ? lookup.item : catalog_.find(event.item);
  const std::span<Fact> stated = facts_of(event, item);
  if (stated.empty()) return;
  const Time time = time_of(event), reached = std::min(time, event.arrived);
  clock_.note_interaction(reached);
  too_old_ += static_cast<std::uint64_t>(time < horizon());
  if (is_overruled(event, directory_.get(lookup.user), item)) return;
  if (item == kNoId) observer_.item_added(item = catalog_.add(event.item));
  const UserId user = intern_user(lookup.user, event.user);
  const bool changed = change_cell(user, item, [&](Facts& facts) {
    for (Fact& fact : stated) {
      fact.id = item;
      add_fact(facts, fact);
    }
  });
  if (!changed) return;
  late_ += static_cast<std::uint64_t>(clock_.is_late(time));
  clock_.note_change(reached);
  schedule_expiry(user, time);
}

void Interactions::delete_cell(const Event& event, const Lookup& lookup) {
  const ItemId item = catalog_.find(event.item);
  if (is_overruled(event, directory_.get(lookup.user), item)) return;
  const Time time = time_of(event);
  const UserId user = intern_user(lookup.user, event.user);
  if (item != kNoId) change_cell(user, item, [time](Facts& facts) { drop_facts_until(facts, time); });
  if (users_.get(user).history.empty()) emptied_.push_back(user);
  mark_deleted(user, event.item, time);
  schedule_expiry(user, time);
}

void Interactions::mark_deleted(UserId user, std::string_view item, Time time) {
  markers_.edit(user).mark(digest(item), time);
  newest_marker_ = std::max(newest_marker_, time);
}

// For a user who acts. Their list must not wait for the expiry of others.
UserId Interactions::intern_user(const NameDigest& key, const std::string& name) {
  UserId user = directory_.get(key).user;
  if (user == kNoId) {
    if (user_ids_.size() == kNoId) throw FatalError("the state holds four billion users; set a `window`");
    directory_.edit(key).user = user = user_ids_.insert_unused();
    user_count_ = std::max(user_count_, user + 1);
    users_.create(user).name = name;
  } else if (const Time check = users_.get(user).expiry_check; check != kNever && check < horizon()) {
    expire_user(user);
  }
  acting_.push_back(user);
  return user;
}

void Interactions::erase_user(const NameDigest& key, Time until) {
  ++erasures_;
  if (until > directory_.get(key).erased_until) {
    directory_.edit(key).erased_until = until;
    schedule(ExpirySchedule::Subject::kErasure, key, until);
  }
  const UserId user = directory_.get(key).user;
  if (user == kNoId) return;
  acting_.push_back(user);
  if (drop_until(user, until) > 0) observer_.user_erased(user);
}

void Interactions::erase_item(const std::string& name, Time until) {
  if (until < catalog_.get(name).deleted_at) return;
  catalog_.mark_deleted(name, until);
  const ItemId item = catalog_.find(name);
  if (item == kNoId) return schedule_if_dormant(name);
  CellScratch scratch;
  const std::span<const UserId> column = users_of(item, scratch);
  for (UserId user : std::vector(column.begin(), column.end())) {
    change_cell(user, item, [until](Facts& facts) { drop_facts_until(facts, until); });
    trim_now_and_then();
  }
}

void Interactions::describe_item(const Event& event) {
  if (!event.details) return;
  const bool was_available = catalog_.get(event.item).available();
  catalog_.describe(event.item, *event.details, event.time, time_of(event));
  const ItemId item = catalog_.find(event.item);
  if (was_available != catalog_.get(event.item).available()) observer_.availability_changed(event.item, item);
  if (item == kNoId) schedule_if_dormant(event.item);
}

std::size_t Interactions::drop_until(UserId user, Time until) {
  std::size_t dropped = 0;
  History& history = users_.edit(user).history;
  for (; !history.empty(); ++dropped) {
    const auto [time, item] = history.oldest_fact();
    if (time > until) break;
    change_cell(user, item, [until](Facts& facts) { drop_facts_until(facts, until); });
  }
  if (!has_markers(user) || markers_.get(user).oldest() > until) return dropped;
  markers_.edit(user).drop_until(until);
  if (history.empty()) emptied_.push_back(user);
  return dropped + 1;
}

void Interactions::schedule(ExpirySchedule::Subject subject, const NameDigest& key, Time time) {
  if (settings_.window > 0 && time != INT64_MAX) expiry_.add({time, subject, key});
}

void Interactions::schedule_if_dormant(std::string_view name) {
  if (const Item& item = catalog_.get(name); !item.empty())
    schedule(ExpirySchedule::Subject::kDormantItem, digest(name), item.matters_until());
}

void Interactions::schedule_expiry(UserId user, Time time) {
  if (settings_.window == 0) return;
  if (const Time scheduled = users_.get(user).expiry_check; scheduled != kNever && scheduled <= time) return;
  users_.edit(user).expiry_check = time;
  schedule(ExpirySchedule::Subject::kUser, {.low = user}, time);
}

void Interactions::schedule_oldest(UserId user) {
  User& record = users_.edit(user);
  record.expiry_check = kNever;
  Time oldest = record.history.empty() ? INT64_MAX : record.history.oldest_fact().first;
  if (has_markers(user)) oldest = std::min(oldest, markers_.get(user).oldest());
  if (oldest != INT64_MAX) schedule_expiry(user, oldest);
}

std::size_t Interactions::expire_user(UserId user) {
  const std::size_t dropped = drop_until(user, horizon() - 1);
  schedule_oldest(user);
  return dropped;
}

void Interactions::tidy(std::size_t cells, bool all_strays) {
  for (std::size_t done = 0; done < cells; ++done) {
    const std::optional<ExpirySchedule::Check> check = expiry_.take_before(horizon());
    if (!check) break;
    switch (check->subject) {
      case ExpirySchedule::Subject::kUser:
        if (const auto user = static_cast<UserId>(check->key.low); users_.get(user).expiry_check == check->time)
          done += expire_user(user);
        break;
      case ExpirySchedule::Subject::kErasure:
        if (directory_.get(check->key).erased_until == check->time) directory_.edit(check->key).erased_until = kNever;
        break;
      case ExpirySchedule::Subject::kDormantItem: catalog_.expire(check->key, horizon());
    }
    trim_now_and_then();
  }
  rebound_strays(all_strays ? SIZE_MAX : cells);
  update_scale();
}

// In one go, since a cell does not record the bounds that it was counted by.
void Interactions::rebound_strays(std::size_t most_users) {
  const RatingScale wanted = wanted_bounds();
  if (wanted == bounds()) return;
  const Hundredths tighter = std::min(wanted.highest, rules_.greatest_rating);
  const IdSet& raters = raters_beyond_[tighter == RatingCounts::kUsualBounds[0] ? 0 : 1];
  if (raters.size() > most_users) return;
  const Valuation counted_by = rules_;
  set_bounds(wanted);
  for (UserId user = raters.next(0); user != kNoId; user = raters.next(user + 1)) {
    for (const Fact& fact : users_.get(user).history.all_facts()) {
      if (std::abs(fact.value) > tighter)
        change_cell(
            user, fact.id, [](Facts&) {}, &counted_by);
    }
    trim_now_and_then();
  }
}

void Interactions::release_if_empty(UserId user) {
  const User& record = users_.get(user);
  if (record.empty() || !record.history.empty() || has_markers(user)) return;
  directory_.edit(digest(record.name)).user = kNoId;
  users_.edit(user) = User();
  user_ids_.erase(user);
  for (IdSet& raters : raters_beyond_) raters.erase(user);
}

void Interactions::release_item(ItemId item) {
  const std::string name(catalog_.name(item));
  const bool turns_dormant = catalog_[item].matters_until() != kNever;
  catalog_.release(item);
  if (turns_dormant) schedule_if_dormant(name);
}

void Interactions::rebuild(const ReportProgress& progress) {
  const UserId numbers = std::exchange(user_count_, 0);
  for (UserId user = 0; user < numbers; ++user) {
    if (progress) progress("rebuilding from the stored cells", user, numbers);
    trim_now_and_then();
    if (!users_.get(user).empty()) rebuild_user(user);
  }
  if (settings_.window > 0) {
    directory_.for_each([this](const NameDigest& key, const DirectoryEntry& entry) {
      if (entry.erased_until != kNever) schedule(ExpirySchedule::Subject::kErasure, key, entry.erased_until);
    });
    catalog_.for_each_dormant([this](const NameDigest& key, const Item& item) {
      schedule(ExpirySchedule::Subject::kDormantItem, key, item.matters_until());
    });
  }
  tidy(SIZE_MAX, true);
}

void Interactions::rebuild_user(UserId user) {
  user_ids_.insert(user);
  user_count_ = user + 1;
  emptied_.push_back(user);
  Facts kept = std::exchange(users_.edit(user).history, History()).all_facts();
  for (const Fact& fact : kept) {
    if (fact.kind == kDeleteKind) mark_deleted(user, catalog_.name(fact.id), fact.time);
  }
  std::erase_if(kept, [this](const Fact& fact) {
    return fact.time < horizon() || fact.kind == kDeleteKind ||
           (fact.kind >= kUntypedKind && rules_.weights[fact.kind] == 0);
  });
  for (auto first = kept.begin(); first != kept.end();) {
    const auto end = std::find_if(first, kept.end(), [&](const Fact& fact) { return fact.id != first->id; });
    change_cell(user, first->id, [&](Facts& facts) { facts.assign(first, end); });
    first = end;
  }
  schedule_oldest(user);
}

void Interactions::trim_now_and_then() {
  if (++steps_ % 256 != 0) return;
  observer_.between_changes();
  tables_.trim();
}

}  // namespace freshet
