// How events change the cells.
#include "engine/interactions/interactions.h"

namespace freshet {
namespace {

// An erasure counts as this much later than its time, so that no event from a fast clock outlives it.
constexpr Time kErasureSlack = kHour;

}  // namespace

template <class Edit>
void Interactions::change_cell(UserId user, ItemId item, const Edit& edit) {
  const History& unchanged = users_.get(user).history;
  const std::size_t place = unchanged.place_of(item);
  unchanged.get_facts(item, place, old_facts_);
  new_facts_ = old_facts_;
  edit(new_facts_);
  if (new_facts_ == old_facts_) {
    if (unchanged.cell_count() == 0) emptied_.push_back(user);
    return;
  }

  History& history = users_.edit(user).history;
  const bool was_live = history.cell_count() > 0;
  history.set_facts(item, place, new_facts_, rules_,
                    [this, user](std::span<const Cell> recent, std::size_t at, int sign) {
                      observer_.recent_changed(user, recent, at, sign);
                    });
  live_users_ += static_cast<int>(history.cell_count() > 0) - static_cast<int>(was_live);
  if (history.cell_count() == 0) emptied_.push_back(user);
  count(user, cell_of(old_facts_, rules_.weights), cell_of(new_facts_, rules_.weights));
}

void Interactions::count(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
  if (before == after) return;
  for (const auto& [cell, sign] : {std::pair{&after, +1}, std::pair{&before, -1}}) {
    if (!*cell) continue;
    live_cells_ += sign;
    catalog_.count(**cell, sign);
    if ((*cell)->rated()) ratings_.count((*cell)->value, sign);
  }
  if (!before) columns_.edit(after->id).add(user);
  if (!after) columns_.edit(before->id).remove(user);
  observer_.cell_changed(user, before, after);
}

void Interactions::apply(std::span<const Event> events) {
  steps_ = 0;
  for (std::size_t first = 0; first < events.size(); first += kLookAhead) {
    const std::span<const Event> few = few_from(events, first);
    const std::array<Lookup, kLookAhead> lookups = look_up(few);
    for (std::size_t at = 0; at < few.size(); ++at) {
      apply(few[at], lookups[at]);
      trim_now_and_then();
    }
  }
  expire();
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
  const Time time = time_of(event);
  newest_time_ = std::max(newest_time_, time);
  switch (event.action) {
    case Action::kInteract:
    case Action::kDeleteCell: return add_to_cell(event, lookup);
    case Action::kDeleteUser: return erase_user(lookup.user, time + kErasureSlack);
    case Action::kDeleteItem: return erase_item(intern_item(event.item), time);
    case Action::kDescribeItem: {
      const ItemId item = intern_item(event.item);
      const bool was_available = catalog_.available(item);
      if (event.details) catalog_.describe(item, *event.details, time);
      if (was_available != catalog_.available(item)) observer_.availability_changed(item);
    }
  }
}

Time Interactions::horizon() const {
  return settings_.window == 0 || newest_time_ < kNever + settings_.window ? kNever : newest_time_ - settings_.window;
}

// kDeleteKind for a type that has no weight.
FactKind Interactions::kind_of(const std::string& type) const {
  const auto found = std::find(kind_names_.begin() + kDislikeKind, kind_names_.end(), type);
  const auto kind = static_cast<FactKind>(found - kind_names_.begin());
  return found != kind_names_.end() && (kind == kDislikeKind || rules_.weights[kind] > 0) ? kind : kDeleteKind;
}

std::span<Fact> Interactions::facts_of(const Event& event, const DirectoryEntry& user, ItemId item) {
  const Time time = time_of(event);
  const bool deletes = event.action == Action::kDeleteCell, rates = event.rating && !deletes;
  const FactKind kind = deletes ? kDeleteKind : event.type.empty() ? kUntypedKind : kind_of(event.type);
  const Time item_deleted_at = item == kNoId ? kNever : catalog_[item].deleted_at;
  stated_.clear();
  if (time < std::max({horizon(), user.erased_until, item_deleted_at}) || (!deletes && kind == kDeleteKind)) return {};
  if (rates) stated_.push_back({time, item, *event.rating, kRatingKind});
  if (!rates || kind != kUntypedKind) stated_.push_back({time, item, 0, kind});
  return stated_;
}

bool Interactions::would_change(const Event& event) {
  const DirectoryEntry& entry = directory_.get(digest(event.user));
  const ItemId item = catalog_.find(event.item);
  old_facts_.clear();
  if (entry.user != kNoId && item != kNoId) {
    const History& history = users_.get(entry.user).history;
    history.get_facts(item, history.place_of(item), old_facts_);
  }
  new_facts_ = old_facts_;
  for (const Fact& fact : facts_of(event, entry, item)) add_fact(new_facts_, fact);
  return cell_of(new_facts_, rules_.weights) != cell_of(old_facts_, rules_.weights);
}

void Interactions::add_to_cell(const Event& event, const Lookup& lookup) {
  const DirectoryEntry& entry = directory_.get(lookup.user);
  ItemId item = lookup.item != kNoId ? lookup.item : catalog_.find(event.item);
  const std::span<Fact> stated = facts_of(event, entry, item);
  if (stated.empty()) return;
  if (item == kNoId) item = intern_item(event.item);
  if (entry.user == kNoId) {
    if (user_count_ == kNoId) throw FatalError("the state has numbered four billion users; start a new one");
    directory_.edit(lookup.user).user = user_count_;
    users_.create(user_count_++).name = event.user;
  }
  acting_.push_back(entry.user);
  change_cell(entry.user, item, [&](Facts& facts) {
    for (Fact& fact : stated) {
      fact.id = item;
      add_fact(facts, fact);
    }
  });
  schedule_expiry(entry.user, stated.front().time);
}

ItemId Interactions::intern_item(const std::string& name) {
  const std::size_t known = catalog_.size();
  const ItemId item = catalog_.intern(name);
  if (item == known) observer_.item_added(item);
  return item;
}

void Interactions::erase_user(const NameDigest& key, Time until) {
  DirectoryEntry& entry = directory_.edit(key);
  entry.erased_until = std::max(entry.erased_until, until);
  ++erasures_;
  if (entry.user == kNoId) return;
  acting_.push_back(entry.user);
  if (drop_until(entry.user, until)) observer_.user_erased(entry.user);
}

void Interactions::erase_item(ItemId item, Time until) {
  if (until < catalog_[item].deleted_at) return;
  catalog_.mark_deleted(item, until);
  CellScratch scratch;
  const std::span<const UserId> column = users_of(item, scratch);
  for (UserId user : std::vector(column.begin(), column.end())) {
    change_cell(user, item, [until](Facts& facts) { drop_facts_until(facts, until); });
    trim_now_and_then();
  }
}

// False if there was nothing to drop.
bool Interactions::drop_until(UserId user, Time until) {
  bool dropped = false;
  for (History& history = users_.edit(user).history; !history.empty(); dropped = true) {
    const auto [time, item] = history.oldest_fact();
    if (time > until) break;
    change_cell(user, item, [until](Facts& facts) { drop_facts_until(facts, until); });
  }
  return dropped;
}

void Interactions::schedule_expiry(UserId user, Time time) {
  if (settings_.window == 0) return;
  if (const Time scheduled = users_.get(user).expiry_check; scheduled != kNever && scheduled <= time) return;
  users_.edit(user).expiry_check = time;
  expiry_.add({time, user});
}

void Interactions::expire() {
  while (const std::optional<ExpirySchedule::Check> check = expiry_.take_before(horizon())) {
    const auto user = static_cast<UserId>(check->user);
    if (users_.get(user).expiry_check == check->time) {
      drop_until(user, horizon() - 1);
      User& record = users_.edit(user);
      record.expiry_check = kNever;
      if (!record.history.empty()) schedule_expiry(user, record.history.oldest_fact().first);
    }
    trim_now_and_then();
  }
}

void Interactions::release_if_empty(UserId user) {
  const User& record = users_.get(user);
  if (record.empty() || !record.history.empty()) return;
  directory_.edit(digest(record.name)).user = kNoId;
  users_.edit(user) = User();
}

void Interactions::rebuild(const ReportProgress& progress) {
  for (UserId user = 0; user < user_count_; ++user) {
    if (progress) progress("rebuilding from the stored cells", user, user_count_);
    trim_now_and_then();
    if (users_.get(user).empty()) continue;
    User& record = users_.edit(user);
    Facts kept = std::exchange(record.history, History()).all_facts();
    record.expiry_check = kNever;
    emptied_.push_back(user);
    std::erase_if(kept, [this](const Fact& fact) {
      return fact.time < horizon() || (fact.kind >= kUntypedKind && rules_.weights[fact.kind] == 0);
    });
    for (auto first = kept.begin(); first != kept.end();) {
      const auto end = std::find_if(first, kept.end(), [&](const Fact& fact) { return fact.id != first->id; });
      change_cell(user, first->id, [&](Facts& facts) { facts.assign(first, end); });
      first = end;
    }
    if (!kept.empty()) schedule_expiry(user, record.history.oldest_fact().first);
  }
  update_scale();
}

void Interactions::trim_now_and_then() {
  if (++steps_ % 256 != 0) return;
  observer_.between_changes();
  tables_.trim();
}

}  // namespace freshet
