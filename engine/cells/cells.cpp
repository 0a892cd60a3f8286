#include "engine/cells/cells.h"

#include <fmt/format.h>

#include "engine/base/random.h"

namespace freshet {

Cells::Cells(const EngineSettings& settings, Tables& tables, bool rebuilding, const ReportProgress& progress)
    : settings_(settings),

      catalog_(tables, key_, rebuilding),
      directory_(tables, TableTag::kUserDirectory),
      user_ids_(tables, TableTag::kUserIds, rebuilding),
      users_(tables, TableTag::kUsers),
      markers_(tables, TableTag::kDeleteMarkers),
      columns_(tables, TableTag::kColumns),
      raters_beyond_{IdSet(tables, TableTag::kUsersWithLargeRatings, rebuilding),
                     IdSet(tables, TableTag::kUsersWithHugeRatings, rebuilding)},
      expiry_(tables, TableTag::kExpiry, settings.window / 4096 + 1, rebuilding),
      meta_(tables, TableTag::kCellsMeta, [this](ByteWriter& out) { write_meta(out); }),
      clock_record_(tables, TableTag::kClock,
                    [this](ByteWriter& out) {
                      out.put(clock_);
                      out.put(newest_marker_);
                      out.put(bounds());
                    }),
      attribution_(settings, clock_, tables),
      orders_(catalog_, attribution_, tables, !settings.learns_only),
      logins_(key_, tables) {
  meta_.load([this](ByteReader& in) { read_meta(in); });
  catalog_.open(rebuilding);
  set_bounds(wanted_bounds());
  clock_record_.load([&](ByteReader& in) {
    in.get(clock_);
    in.get(newest_marker_);
    if (!rebuilding) set_bounds(in.get<RatingScale>());
  });
  if (rebuilding) {
    columns_.discard_stored();
    live_users_ = live_cells_ = 0;
    ratings_ = {};
    start_rebuild(progress);
  }
  rules_.catalog = &catalog_;
  if (settings.neighbors.max_history > 0) rules_.cap = settings.neighbors.max_history;
  for (const auto& [name, weight] : settings.types.weights()) {
    if (weight > 0 && std::ranges::count(kind_names_, name) == 0) kind_names_.push_back(name);
  }
  if (kind_names_.size() > rules_.weights.size()) throw UsageError("a state can know 252 event types at most");
  for (std::size_t kind = kUntypedKind; kind < kind_names_.size(); ++kind) {
    rules_.weights[kind] = settings.types.weight(kind_names_[kind]);
  }
  purchase_kind_ = kind_of("purchase");
  update_scale();
}

void Cells::configure(const Scenarios& scenarios, const std::bitset<256>& watched_kinds) {
  attribution_.set_experiments(scenarios);
  catalog_.note_new_conditions();
  watched_kinds_ = watched_kinds;
  notes_impressions_ =
      std::ranges::any_of(scenarios.all(), [](const auto& entry) { return entry.second.rest_after > 0; });
}

void Cells::write_meta(ByteWriter& out) const {
  out.put(key_);
  out.put(clock_.newest());
  out.put(user_count_);
  out.put(erasures_);
  out.put(live_users_);
  out.put(live_cells_);
  ratings_.write(out);
  for (const std::string& name : kind_names_) out.put_all(name);
}

void Cells::read_meta(ByteReader& in) {
  in.get(key_);
  clock_ = EventClock(in.get<Time>());
  in.get(user_count_);
  in.get(erasures_);
  in.get(live_users_);
  in.get(live_cells_);
  ratings_.read(in);
  kind_names_.clear();
  while (!in.done()) in.get_all(kind_names_.emplace_back());
}

void Cells::set_bounds(RatingScale bounds) {
  rules_.least_rating = bounds.lowest;
  rules_.greatest_rating = bounds.highest;
}

void Cells::update_scale() {
  scale_ = settings_.rating_scale ? settings_.rating_scale : ratings_.inferred_scale(bounds());
  mean_rating_ = ratings_.mean(bounds());
  // Where all ratings are the same, none is a low one.
  bottom_rating_ = scale_ && scale_->lowest < scale_->highest ? scale_->lowest : -kMaxHundredths - 1;
}

UserId Cells::peek_user_id(std::string_view name) const {
  DirectoryEntry scratch;
  return directory_.peek(digest(name), scratch).user;
}

void Cells::prefetch_users(std::span<const UserId> few) const {
  // The processor follows on by itself in a longer history.
  static constexpr std::size_t kCellsAtEachEnd = 32;
  users_.look_ahead(few, [](std::size_t, const User& user) {
    const std::span<const Cell> cells = user.history.recent();
    const std::size_t newest = std::min(kCellsAtEachEnd, cells.size());
    prefetch_all(cells.first(std::min(kCellsAtEachEnd, cells.size() - newest)));
    prefetch_all(cells.last(newest));
  });
}

std::vector<UserId> Cells::load_users_of(std::span<const Event> events, Workers& workers) {
  std::vector<NameDigest> keys(events.size());
  std::ranges::transform(events, keys.begin(), [this](const Event& event) { return digest(event.user); });
  directory_.load(keys, workers);
  std::vector<UserId> users;
  for (const NameDigest& key : keys) {
    if (const UserId user = directory_.get(key).user; user != kNoId) users.push_back(user);
  }
  users_.load(users, workers);
  return users;
}

std::span<const UserId> Cells::users_of(ItemId item, CellScratch& scratch) const {
  return columns_.peek(item, scratch.column).users(scratch.ids);
}

void Cells::for_each_user_of(ItemId item, CellScratch& scratch,
                             const std::function<void(UserId, const User&)>& visit) const {
  const std::span<const UserId> users = users_of(item, scratch);
  for (std::size_t at = 0; at < users.size(); ++at) {
    if (at % kLookAhead == 0) prefetch_users(few_from(users, at));
    visit(users[at], users_.peek(users[at], scratch.user));
  }
}

void Cells::for_each_user(const std::function<void(UserId, const User&)>& visit) const {
  User scratch;

  for (UserId id = user_ids_.next(0); id != kNoId; id = user_ids_.next(id + 1)) {
    if (const User& found = users_.peek(id, scratch); found.history.cell_count() > 0) visit(id, found);
  }
}

namespace {

// An erasure counts as this much later than its time, so that no event from a fast clock outlives it.
constexpr Time kErasureSlack = kHour;

// In a log without times the clock stays at 0, and would never get past any slack.
Time end_of_erasure(const Event& erasure, Time time) { return erasure.time || time != 0 ? time + kErasureSlack : time; }

// Whether only the slack of an erasure covers this time, so that an event then may well be a new one.
bool is_in_slack(Time time, Time erased_until) { return time < erased_until && time >= erased_until - kErasureSlack; }

}  // namespace

template <class Edit>
bool Cells::change_cell(UserId user, ItemId item, const Edit& edit, const Valuation* counted_by) {
  const History& unchanged = users_.get(user).history;
  const std::size_t place = unchanged.place_of(item);
  unchanged.get_facts(item, place, old_facts_);
  new_facts_ = old_facts_;
  edit(new_facts_);
  if (new_facts_ == old_facts_ && (counted_by == nullptr || old_facts_.empty())) {
    if (unchanged.cell_count() == 0) delta_->emptied.push_back(user);
    return false;
  }
  History& history = users_.edit(user).history;
  const bool was_live = history.cell_count() > 0;
  history.set_facts(
      item, place, new_facts_, rules_,
      [this, user](std::span<const Cell> recent, std::size_t at, int sign) { note_sequence(user, recent, at, sign); });
  live_users_ += static_cast<int>(history.cell_count() > 0) - static_cast<int>(was_live);
  if (history.cell_count() == 0) delta_->emptied.push_back(user);
  count(user, cell_of(old_facts_, counted_by != nullptr ? *counted_by : rules_), cell_of(new_facts_, rules_));
  return true;
}

void Cells::count(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
  const ItemId item = before ? before->id : after->id;
  const std::uint32_t buyers = catalog_.totals(item).buyers;
  for (const auto& [facts, sign] : {std::pair{&new_facts_, +1}, std::pair{&old_facts_, -1}}) {
    const std::optional<Cell>& cell = sign > 0 ? after : before;
    if (!cell) continue;
    live_cells_ += sign;
    catalog_.count(*cell, *facts, purchase_kind_, sign);
    if (cell->rated()) ratings_.count(stored_rating(*facts), sign);
  }
  for (const Fact& fact : new_facts_) {
    for (std::size_t at = 0; at < raters_beyond_.size() && std::abs(fact.value) > RatingCounts::kUsualBounds[at]; ++at)
      raters_beyond_[at].insert(user);
  }
  if (buyers != catalog_.totals(item).buyers) delta_->buyers_changed.push_back(item);
  const auto is_watched = [this](const Fact& fact) { return watched_kinds_[fact.kind]; };
  if (std::ranges::any_of(old_facts_, is_watched) || std::ranges::any_of(new_facts_, is_watched)) {
    const auto append = [&all = delta_->facts](const Facts& facts) {
      all.insert(all.end(), facts.begin(), facts.end());
      return static_cast<std::uint32_t>(all.size());
    };
    delta_->fact_changes.push_back({item, append({}), append(old_facts_), append(new_facts_)});
  }
  if (before == after) return;
  if (!before) columns_.edit(after->id).add(user);
  if (!after) columns_.edit(before->id).remove(user);
  const History& history = users_.get(user).history;
  CellChange& change =
      delta_->cells.emplace_back(CellChange{.user = user,
                                            .item = item,
                                            .before = before,
                                            .after = after,
                                            .user_cells = static_cast<std::uint32_t>(history.cell_count()),
                                            .item_users = catalog_.totals(item).users,
                                            .present = clock_.present(),
                                            .is_late = after && clock_.is_late(after->time),
                                            .was_seed = !after && may_be_seed(history.recent(), *before)});
  if ((!before && change.user_cells == 2) || (!after && change.user_cells == 1)) {
    history.for_each_cell(rules_, [&](const Cell& cell) {
      if (cell.id != item) change.other = cell;
    });
  }
}

bool Cells::may_be_seed(std::span<const Cell> recent, const Cell& cell) const {
  std::size_t newer = 0;
  for (auto other = recent.rbegin(); other != recent.rend() && other->time > cell.time && newer < kSeeds; ++other)
    newer += static_cast<std::size_t>(shows_interest(*other));
  return newer < kSeeds;
}

void Cells::note_sequence(UserId user, std::span<const Cell> recent, std::size_t at, int sign) {
  const std::size_t from = at - std::min(at, SequenceChange::kContext);
  const std::size_t to = std::min(recent.size(), at + 1 + SequenceChange::kContext);
  std::vector<Cell>& sequences = delta_->sequences;
  const auto place = [first = sequences.size(), from](std::size_t of) {
    return static_cast<std::uint32_t>(first + of - from);
  };
  delta_->steps.push_back({user, sign, place(from), place(at), place(to)});
  sequences.insert(sequences.end(), recent.begin() + from, recent.begin() + to);
}

std::size_t Cells::apply(std::span<const Event> events, Delta& delta) {
  assert(!has_task());
  delta_ = &delta;
  for (std::size_t first = 0; first < events.size(); first += kLookAhead) {
    if (first > 0 && delta.is_full()) return first;
    const std::span<const Event> few = few_from(events, first);
    const std::array<Lookup, kLookAhead> lookups = look_up(few);
    for (std::size_t at = 0; at < few.size(); ++at) {
      apply(few[at], lookups[at]);
      ++delta.work;
      if (has_task()) return first + at + 1;
    }
  }
  update_scale();
  return events.size();
}

void Cells::continue_task(Delta& delta) {
  delta_ = &delta;
  for (; has_task() && !delta.is_full(); ++delta.work) {
    if (task_()) continue;
    task_ = nullptr;
    update_scale();
  }
}

std::array<Cells::Lookup, kLookAhead> Cells::look_up(std::span<const Event> few) const {
  std::array<Lookup, kLookAhead> lookups;
  std::array<NameDigest, kLookAhead> keys;
  std::array<ItemId, kLookAhead> items{};
  std::array<UserId, kLookAhead> users{};
  for (std::size_t at = 0; at < few.size(); ++at)
    keys[at] = lookups[at].user = at > 0 && few[at].user == few[at - 1].user ? keys[at - 1] : digest(few[at].user);
  for (std::size_t at = 0; at < few.size(); ++at) items[at] = lookups[at].item = catalog_.find(few[at].item);
  for (const ItemId item : std::span(items).first(few.size())) {
    if (item == kNoId) continue;
    prefetch_line(&catalog_[item].deleted_at);
    prefetch_line(&catalog_.totals(item));
  }
  directory_.look_ahead(std::span(keys).first(few.size()),
                        [&](std::size_t at, const DirectoryEntry& entry) { users[at] = entry.user; });
  columns_.look_ahead(std::span(items).first(few.size()),
                      [](std::size_t, const Column& column) { column.prefetch_end(); });
  users_.look_ahead(std::span(users).first(few.size()),
                    [&](std::size_t at, const User& user) { user.history.prefetch_place(items[at]); });
  return lookups;
}

void Cells::apply(const Event& event, const Lookup& lookup) {
  if (event.user.starts_with(kAliasPrefix)) {
    if (event.action != Action::kDeleteUser && apply_for_owner(event, lookup)) return;
  } else if (!event.alias.empty() && !event.user.empty()) {
    identify(event, lookup);
  }
  switch (event.action) {
    case Action::kInteract: return interact(event, lookup);
    case Action::kDeleteCell: return delete_cell(event, lookup);
    case Action::kDeleteUser: return erase_with_aliases(event.user, end_of_erasure(event, time_of(event)));
    case Action::kDeleteItem: return erase_item(event.item, time_of(event));
    case Action::kDescribeItem: return describe_item(event);
    case Action::kReturn: return return_purchase(event, lookup);
    case Action::kImpression: return note_impression(event, lookup);
    case Action::kIdentify: return;
  }
}

bool Cells::apply_for_owner(const Event& event, const Lookup& lookup) {
  // One without a time is the newest, so no login has come after it.
  const Logins::Login* login = event.time ? logins_.owner_at(lookup.user, *event.time) : nullptr;
  if (login == nullptr) return false;
  // What was erased while the alias owned it stays erased, whoever logs in later.
  const Time erased_until = directory_.get(lookup.user).erased_until;
  if (login->name.empty() || (time_of(event) < erased_until && login->first > erased_until - kErasureSlack)) {
    if (event.action == Action::kInteract || event.action == Action::kReturn || event.action == Action::kImpression)
      count_if_just_erased(event, lookup);
    return true;
  }
  Event owned = event;
  owned.user = login->name;
  owned.alias.clear();
  apply(owned, {digest(owned.user), lookup.item});
  return true;
}

void Cells::identify(const Event& event, const Lookup& lookup) {
  const Time time = time_of(event), erased_until = directory_.get(lookup.user).erased_until;
  if (time < horizon()) return;
  const std::string alias = std::string(kAliasPrefix) + event.alias;
  const NameDigest key = digest(alias);
  const bool is_erased = time < erased_until;
  for (const NameDigest& party : {key, lookup.user}) {
    if (settings_.window > 0 && logins_.of(party).empty()) schedule(Check::Subject::kLogins, party, time);
  }
  logins_.add(alias, is_erased ? "" : event.user, time);
  if (is_erased) {
    if (erased_until > directory_.get(key).erased_until) erase_user(key, erased_until);
    return;
  }
  const std::optional<Time> first_click = attribution_.hand_over(key, lookup.user, time);
  if (const UserId visitor = directory_.get(key).user; visitor != kNoId) {
    if (erased_until != kNever) drop_until(visitor, erased_until - 1);
    hand_over(visitor, {intern_user(lookup.user, event.user), lookup.user}, time);
  }
  if (const UserId user = directory_.get(lookup.user).user; user != kNoId && first_click)
    orders_.credit_anew({user, lookup.user}, kNoId, *first_click);
}

void Cells::hand_over(UserId alias, const Orders::Buyer& to, Time until) {
  delta_->acting.push_back(alias);
  const Facts facts = users_.get(alias).history.all_facts();
  const std::vector<ItemId> bought = orders_.hand_over({alias, digest(users_.get(alias).name)}, to, until, *delta_);
  std::vector<ItemId> items = bought;
  for (auto first = facts.begin(), end = first; first != facts.end(); first = end) {
    end = std::find_if(first, facts.end(), [&](const Fact& fact) { return fact.id != first->id; });
    // The account first, so that the item is never without a user.
    const bool changed = change_cell(to.user, first->id, [&](Facts& own) {
      for (const Fact& fact : std::span(first, end)) {
        if (fact.time <= until) add_fact(own, fact);
      }
    });
    if (changed) items.push_back(first->id);
    change_cell(alias, first->id, [until](Facts& own) { drop_facts_until(own, until); });
  }
  for (const ItemId item : bought) restate_purchases(to.user, item);

  // Each one's deletes count for the other's events.
  if (has_markers(alias)) {
    markers_.edit(to.user).merge(markers_.edit(alias).take_until(until));
    std::ranges::transform(users_.get(to.user).history.all_facts(), std::back_inserter(items), &Fact::id);
  }
  for (const ItemId item : has_markers(to.user) ? sort_unique(items) : std::span<const ItemId>()) {
    const Time deleted = markers_.get(to.user).time_of(digest(catalog_.name(item)));
    if (deleted != kNever) drop_from_cell(to.user, item, deleted - 1);
  }
  delta_->emptied.insert(delta_->emptied.end(), {alias, to.user});
  schedule_oldest(to.user);
}

void Cells::count_if_just_erased(const Event& event, const Lookup& lookup) {
  just_erased_ += static_cast<std::uint64_t>(is_in_slack(time_of(event), directory_.get(lookup.user).erased_until));
}

void Cells::note_impression(const Event& event, const Lookup& lookup) {
  if (event.scenario.empty()) return;
  const DirectoryEntry& entry = directory_.get(lookup.user);
  if (time_of(event) < entry.erased_until) return count_if_just_erased(event, lookup);
  if (attribution_.add(lookup.user, event, time_of(event)) && notes_impressions_ && entry.user != kNoId)
    delta_->shown.push_back(entry.user);
}

void Cells::return_purchase(const Event& event, const Lookup& lookup) {
  ItemId item = catalog_.find(event.item);
  if (purchase_kind_ == kDeleteKind) return;
  if (is_overruled(event, directory_.get(lookup.user), item)) return count_if_just_erased(event, lookup);
  if (item == kNoId) item = catalog_.add(event.item);
  const UserId user = intern_user(lookup.user, event.user);
  if (orders_.add({user, lookup.user}, OrderLine::of(event, time_of(event), item), *delta_) != Orders::Effect::kNone)
    restate_purchases(user, item);
  delta_->emptied.push_back(user);
  schedule_expiry(user, time_of(event));
}

void Cells::restate_purchases(UserId user, ItemId item) {
  const History& history = users_.get(user).history;
  Facts facts;
  history.get_facts(item, history.place_of(item), facts);
  std::erase_if(facts, [this](const Fact& fact) { return fact.kind == purchase_kind_; });
  for (const OrderLine& line : orders_.of(user)) {
    if (line.item == item && line.stands()) add_fact(facts, {line.time, item, 0, purchase_kind_});
  }
  // A cell that gets older must leave first, in case it then lies beyond the cap.
  if (history.older_count() > 0) change_cell(user, item, [](Facts& own) { own.clear(); });
  change_cell(user, item, [&facts](Facts& own) { own = facts; });
}

void Cells::drop_from_cell(UserId user, ItemId item, Time until) {
  orders_.take_until(user, item, until, *delta_);
  change_cell(user, item, [until](Facts& facts) { drop_facts_until(facts, until); });
}

FactKind Cells::kind_of(const std::string& type) const {
  const auto found = std::find(kind_names_.begin() + kDislikeKind, kind_names_.end(), type);
  const auto kind = static_cast<FactKind>(found - kind_names_.begin());
  return found != kind_names_.end() && (kind == kDislikeKind || rules_.weights[kind] > 0) ? kind : kDeleteKind;
}

bool Cells::is_overruled(const Event& event, const DirectoryEntry& user, ItemId item) {
  const Time time = time_of(event);
  if (time < horizon() || time < user.erased_until) return true;
  return time < deleted_until(event, user, item);
}

// The later of the deletes of the event's item and cell, if that is after the event.
Time Cells::deleted_until(const Event& event, const DirectoryEntry& user, ItemId item) {
  const Time of_item = (item != kNoId ? catalog_[item] : catalog_.get(event.item)).deleted_at;
  if (time_of(event) >= newest_marker_ || user.user == kNoId) return of_item;
  return std::max(of_item, markers_.get(user.user).time_of(digest(event.item)));
}

std::span<Fact> Cells::facts_of(const Event& event, ItemId item) {
  const FactKind kind = event.type.empty() ? kUntypedKind : kind_of(event.type);
  stated_.clear();
  if (kind == kDeleteKind) return {};
  if (event.rating) stated_.push_back({time_of(event), item, *event.rating, kRatingKind});
  if (!event.rating || kind != kUntypedKind) stated_.push_back({time_of(event), item, 0, kind});
  return stated_;
}

bool Cells::would_change(const Event& event) {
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

void Cells::interact(const Event& event, const Lookup& lookup) {
  ItemId item = lookup.item != kNoId ? lookup.item : catalog_.find(event.item);
  std::span<Fact> stated = facts_of(event, item);
  if (stated.empty()) return;
  // One without a time is the newest, so it comes after the deletes so far, which do not move the clock.
  if (const Time deleted = event.time ? kNever : deleted_until(event, directory_.get(lookup.user), item);
      deleted > time_of(event)) {
    Event dated = event;
    dated.time = deleted;
    return interact(dated, lookup);
  }
  const Time time = time_of(event), reached = std::min(time, event.arrived);
  clock_.note_interaction(reached);
  too_old_ += static_cast<std::uint64_t>(time < horizon());
  if (is_overruled(event, directory_.get(lookup.user), item)) return count_if_just_erased(event, lookup);
  if (item == kNoId) item = catalog_.add(event.item);
  const UserId user = intern_user(lookup.user, event.user);
  if (!event.scenario.empty() && !stated.back().disliked() && attribution_.add(lookup.user, event, time))
    orders_.credit_anew({user, lookup.user}, item, time);
  if (stated.back().kind == purchase_kind_) {
    const Orders::Effect effect = orders_.add({user, lookup.user}, OrderLine::of(event, time, item), *delta_);
    if (effect != Orders::Effect::kStands) stated = stated.first(stated.size() - 1);
    if (effect == Orders::Effect::kOthersChanged) restate_purchases(user, item);
    schedule_expiry(user, time);
  }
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

void Cells::delete_cell(const Event& event, const Lookup& lookup) {
  const ItemId item = catalog_.find(event.item);
  if (is_overruled(event, directory_.get(lookup.user), item)) return;
  const Time time = time_of(event);
  const UserId user = intern_user(lookup.user, event.user);
  if (item != kNoId) drop_from_cell(user, item, time);
  if (users_.get(user).history.empty()) delta_->emptied.push_back(user);
  mark_deleted(user, event.item, time);
  schedule_expiry(user, time);
}

void Cells::mark_deleted(UserId user, std::string_view item, Time time) {
  markers_.edit(user).mark(digest(item), time);
  newest_marker_ = std::max(newest_marker_, time);
}

// For a user who acts. Their list must not wait for the expiry of others.
UserId Cells::intern_user(const NameDigest& key, const std::string& name) {
  UserId user = directory_.get(key).user;
  if (user == kNoId) {
    if (user_ids_.size() == kNoId) throw FatalError("the state holds four billion users; set a `window`");
    directory_.edit(key).user = user = user_ids_.insert_unused();
    user_count_ = std::max(user_count_, user + 1);
    users_.create(user).name = name;
  } else if (const Time check = users_.get(user).expiry_check; check != kNever && check < horizon()) {
    expire_user(user);
  }
  delta_->acting.push_back(user);
  return user;
}

void Cells::erase_with_aliases(const std::string& name, Time until) {
  erase_user(digest(name), until);
  if (name.starts_with(kAliasPrefix)) return;
  for (const std::string& alias : logins_.erase(name, until)) erase_user(digest(alias), until);
}

void Cells::erase_user(const NameDigest& key, Time until) {
  ++erasures_;
  attribution_.erase(key, until);
  if (until > directory_.get(key).erased_until) {
    directory_.edit(key).erased_until = until;
    schedule(Check::Subject::kErasure, key, until);
  }
  const UserId user = directory_.get(key).user;
  if (user == kNoId) return;
  delta_->acting.push_back(user);
  if (drop_until(user, until) > 0) delta_->erased.push_back(user);
}

void Cells::erase_item(const std::string& name, Time until) {
  if (until < catalog_.get(name).deleted_at) return;
  catalog_.mark_deleted(name, until);
  const ItemId item = catalog_.find(name);
  if (item == kNoId) return schedule_if_dormant(name);
  delta_->eligibility.push_back(item);
  CellScratch scratch;
  const std::span<const UserId> column = users_of(item, scratch);
  task_ = [this, item, until, users = std::vector(column.begin(), column.end()), next = std::size_t{0}]() mutable {
    if (next == users.size()) return false;
    drop_from_cell(users[next++], item, until);
    return true;
  };
}

void Cells::describe_item(const Event& event) {
  if (!event.details) return;
  const bool was_available = catalog_.get(event.item).available();
  ItemId item = catalog_.find(event.item);
  const bool was_eligible = item != kNoId && catalog_.eligible(item);
  catalog_.describe(event.item, *event.details, event.time, time_of(event));
  if (was_available != catalog_.get(event.item).available()) delta_->availability.push_back(event.item);
  item = catalog_.find(event.item);
  if (item == kNoId) return schedule_if_dormant(event.item);
  delta_->described.push_back(item);
  if (was_eligible != catalog_.eligible(item)) delta_->eligibility.push_back(item);
}

std::size_t Cells::drop_until(UserId user, Time until) {
  std::size_t dropped = orders_.take_until(user, kNoId, until, *delta_).size();
  History& history = users_.edit(user).history;
  if (dropped > 0 && history.empty()) delta_->emptied.push_back(user);
  for (; !history.empty(); ++dropped) {
    const auto [time, item] = history.oldest_fact();
    if (time > until) break;
    change_cell(user, item, [until](Facts& facts) { drop_facts_until(facts, until); });
  }
  if (!has_markers(user) || markers_.get(user).oldest() > until) return dropped;
  markers_.edit(user).drop_until(until);
  if (history.empty()) delta_->emptied.push_back(user);
  return dropped + 1;
}

void Cells::schedule(Check::Subject subject, const NameDigest& key, Time time) {
  if (settings_.window > 0 && time != INT64_MAX) expiry_.add({time, subject, key});
}

void Cells::schedule_if_dormant(std::string_view name) {
  if (const Item& item = catalog_.get(name); !item.empty())
    schedule(Check::Subject::kDormantItem, digest(name), item.matters_until());
}

void Cells::schedule_expiry(UserId user, Time time) {
  if (settings_.window == 0) return;
  if (const Time scheduled = users_.get(user).expiry_check; scheduled != kNever && scheduled <= time) return;
  users_.edit(user).expiry_check = time;
  schedule(Check::Subject::kUser, {.low = user}, time);
}

void Cells::schedule_oldest(UserId user) {
  User& record = users_.edit(user);
  record.expiry_check = kNever;
  Time oldest = record.history.empty() ? INT64_MAX : record.history.oldest_fact().first;
  if (has_markers(user)) oldest = std::min(oldest, markers_.get(user).oldest());
  if (!orders_.of(user).empty()) oldest = std::min(oldest, orders_.of(user).front().time);
  if (oldest != INT64_MAX) schedule_expiry(user, oldest);
}

std::size_t Cells::expire_user(UserId user) {
  const std::size_t dropped = drop_until(user, horizon() - 1);
  schedule_oldest(user);
  return dropped;
}

bool Cells::expire(std::size_t& budget, Delta& delta) {
  assert(!has_task());
  delta_ = &delta;
  for (; budget > 0 && expiry_.has_any_before(horizon()); ++delta.work) {
    if (delta.is_full()) return true;
    const Check check = expiry_.take();
    std::size_t cost = 1;
    switch (check.subject) {
      case Check::Subject::kUser:
        if (const auto user = static_cast<UserId>(check.key.low); users_.get(user).expiry_check == check.time)
          cost += expire_user(user);
        break;
      case Check::Subject::kErasure:
        if (directory_.get(check.key).erased_until == check.time) directory_.edit(check.key).erased_until = kNever;
        break;
      case Check::Subject::kLogins:
        // An erasure must still find an alias that has live events.
        logins_.expire(check.key, horizon(), [this](const std::string& name) {
          return name.starts_with(kAliasPrefix) && find_user(name) != kNoId;
        });
        if (!logins_.of(check.key).empty())
          schedule(check.subject, check.key,
                   std::max(logins_.of(check.key).logins.front().last, horizon() + settings_.window / 16));
        break;
      case Check::Subject::kDormantItem: catalog_.expire(check.key, horizon());
    }
    budget -= std::min(budget, cost);
  }
  for (; budget > 0 && attribution_.needs_expiry(); ++delta.work, --budget) {
    if (delta.is_full()) return true;
    attribution_.expire_one();
  }
  update_scale();
  return false;
}

// As one task, since a cell does not record the bounds that it was counted by.
void Cells::rebound_strays(std::size_t most_users) {
  assert(!has_task());
  const RatingScale wanted = wanted_bounds();
  if (wanted == bounds()) return;
  const Hundredths tighter = std::min(wanted.highest, rules_.greatest_rating);
  const IdSet& raters = raters_beyond_[tighter == RatingCounts::kUsualBounds[0] ? 0 : 1];
  if (raters.size() > most_users) return;
  task_ = [this, &raters, tighter, counted_by = static_cast<const Valuation&>(rules_),
           user = raters.next(0)]() mutable {
    if (user == kNoId) return false;
    for (const Fact& fact : users_.get(user).history.all_facts()) {
      if (std::abs(fact.value) > tighter)
        change_cell(
            user, fact.id, [](Facts&) {}, &counted_by);
    }
    user = raters.next(user + 1);
    return true;
  };
  set_bounds(wanted);
}

void Cells::release_if_empty(UserId user) {
  const User& record = users_.get(user);
  if (record.empty() || !record.history.empty() || has_markers(user) || !orders_.of(user).empty()) return;
  assert(user_ids_.contains(user) && find_user(record.name) == user);
  directory_.edit(digest(record.name)).user = kNoId;
  users_.edit(user) = User();
  user_ids_.erase(user);
  for (IdSet& raters : raters_beyond_) raters.erase(user);
}

void Cells::release_item(ItemId item) {
  const std::string name(catalog_.name(item));
  const bool turns_dormant = catalog_[item].matters_until() != kNever;
  catalog_.release(item);
  if (turns_dormant) schedule_if_dormant(name);
}

void Cells::start_rebuild(const ReportProgress& progress) {
  task_ = [this, progress, numbers = std::exchange(user_count_, 0), user = UserId{0}]() mutable {
    delta_->is_rebuild = true;
    if (user < numbers) {
      if (progress) progress("rebuilding from the stored cells", user, numbers);
      if (!users_.get(user).empty()) rebuild_user(user);
      ++user;
      return true;
    }
    if (settings_.window == 0) return false;
    directory_.for_each([this](const NameDigest& key, const DirectoryEntry& entry) {
      if (entry.erased_until != kNever) schedule(Check::Subject::kErasure, key, entry.erased_until);
    });
    logins_.for_each([this](const NameDigest& key, const Logins::Record& record) {
      schedule(Check::Subject::kLogins, key, record.logins.front().last);
    });
    catalog_.for_each_dormant([this](const NameDigest& key, const Item& item) {
      schedule(Check::Subject::kDormantItem, key, item.matters_until());
    });
    return false;
  };
}

void Cells::rebuild_user(UserId user) {
  user_ids_.insert(user);
  user_count_ = user + 1;
  delta_->emptied.push_back(user);
  Facts kept = std::exchange(users_.edit(user).history, History()).all_facts();
  for (const Fact& fact : kept) {
    if (fact.kind == kDeleteKind) mark_deleted(user, catalog_.name(fact.id), fact.time);
  }
  std::erase_if(kept, [this](const Fact& fact) {
    return fact.time < horizon() || fact.kind == kDeleteKind ||
           (fact.kind >= kUntypedKind && rules_.weights[fact.kind] == 0);
  });
  Facts purchases;
  std::ranges::copy_if(kept, std::back_inserter(purchases),
                       [this](const Fact& fact) { return fact.kind == purchase_kind_; });
  orders_.rebuild(user, purchases, purchase_kind_ == kDeleteKind ? INT64_MAX : horizon(), *delta_);
  for (auto first = kept.begin(); first != kept.end();) {
    const auto end = std::find_if(first, kept.end(), [&](const Fact& fact) { return fact.id != first->id; });
    change_cell(user, first->id, [&](Facts& facts) { facts.assign(first, end); });
    first = end;
  }
  schedule_oldest(user);
}

std::vector<Event> Cells::events_of(const std::string& user) const {
  std::vector<Event> events;
  if (const UserId id = peek_user_id(user); id != kNoId) {
    User scratch;
    for (const Fact& fact : peek_user(id, scratch).history.all_facts()) {
      if (fact.kind == purchase_kind_) continue;
      events.push_back({.item = std::string(catalog_.name(fact.id)),
                        .type = fact.rated() ? "" : kind_name(fact.kind),
                        .rating = fact.rated() ? std::optional<Hundredths>(+fact.value) : std::nullopt,
                        .time = fact.time});
    }
    Orders::Lines lines;
    for (const OrderLine& line : orders_.peek(id, lines)) {
      events.push_back({.action = line.is_return ? Action::kReturn : Action::kInteract,
                        .item = std::string(catalog_.name(line.item)),
                        .type = line.is_return ? "" : kind_name(purchase_kind_),
                        .time = line.time,
                        .order = Orders::name_of(line.order),
                        .quantity = line.quantity,
                        .value = line.value});
    }
  }
  attribution_.export_events(digest(user), events);
  // An alias's logins would name accounts.
  Logins::Record logins;
  for (const Logins::Login& login :
       user.starts_with(kAliasPrefix) ? logins.logins : logins_.peek(digest(user), logins).logins)
    events.push_back(
        {.action = Action::kIdentify, .time = login.last, .alias = login.name.substr(kAliasPrefix.size())});
  for (Event& event : events) event.user = user;
  std::ranges::stable_sort(events, {}, &Event::time);
  return events;
}

void Cells::verify(std::vector<std::string>& differences) const {
  std::vector<ItemTotals> totals(catalog_.size());
  std::vector<std::uint64_t> audiences(catalog_.size());  // A digest that does not depend on order.
  RatingCounts ratings;
  std::uint64_t users = 0, cells = 0;
  for_each_user([&](UserId id, const User& user) {
    ++users;
    user.history.for_each_cell(rules_, [&](const Cell& cell) {
      ++cells;
      totals[cell.id].count(cell, user.history.facts_of(cell), purchase_kind_, +1);
      audiences[cell.id] += Random{id}.next();
      if (cell.rated()) ratings.count(user.history.stored_value(cell), +1);
    });
    if (!std::ranges::is_sorted(user.history.recent(), std::bind_front(&HistoryRules::older, &rules_)))
      differences.push_back(fmt::format("the history of user {} is out of order", user.name));
  });
  Orders::Lines lines;
  for (UserId user = user_ids_.next(0); user != kNoId; user = user_ids_.next(user + 1)) {
    for (const OrderLine& line : orders_.peek(user, lines)) ++totals[line.item].lines;
  }
  if (users != live_users_ || cells != live_cells_ || ratings != ratings_)
    differences.emplace_back("the counts of users, cells and ratings differ");
  CellScratch scratch;
  for (ItemId item = 0; item < catalog_.size(); ++item) {
    for (UserId user : users_of(item, scratch)) audiences[item] -= Random{user}.next();
    if (totals[item] != catalog_.totals(item) || audiences[item] != 0)
      differences.push_back(fmt::format("the totals or the users of item {} differ", catalog_.name(item)));
  }
}

}  // namespace freshet
