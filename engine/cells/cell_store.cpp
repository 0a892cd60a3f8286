#include "engine/cells/cell_store.h"

#include <fmt/format.h>

#include <cassert>

#include "engine/base/check.h"
#include "engine/base/random.h"

namespace freshet {

CellStore::CellStore(const EngineSettings& settings, Tables& tables, bool rebuilding)
    : settings_(settings),
      catalog_(settings, tables, key_, rebuilding),
      directory_(tables, TableTag::kUserDirectory),
      user_ids_(tables, TableTag::kUserIds, rebuilding),
      users_(tables, TableTag::kUsers),
      markers_(tables, TableTag::kDeleteMarkers),
      columns_(tables, TableTag::kColumns),
      raters_beyond_{IdSet(tables, TableTag::kUsersWithLargeRatings, rebuilding),
                     IdSet(tables, TableTag::kUsersWithHugeRatings, rebuilding)},
      meta_(tables, TableTag::kCellsMeta, [this](ByteWriter& out) { write_meta(out); }),
      clock_record_(tables, TableTag::kClock,
                    [this](ByteWriter& out) {
                      out.put(clock_);
                      out.put(newest_marker_);
                      out.put(bounds());
                    }),
      baskets_(tables, !settings.trains_ranker_only) {
  meta_.load([this](ByteReader& in) { read_meta(in); });
  set_bounds(wanted_bounds());
  clock_record_.load([&](ByteReader& in) {
    in.get(clock_);
    in.get(newest_marker_);
    if (!rebuilding) set_bounds(in.get<RatingScale>());
  });
  catalog_.open(rebuilding, horizon());
  if (rebuilding) {
    columns_.discard_stored();
    live_users_ = live_cells_ = 0;
    ratings_ = {};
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

void CellStore::write_meta(ByteWriter& out) const {
  out.put(key_);
  out.put(clock_.newest());
  out.put(user_count_);
  out.put(erasures_);
  out.put(live_users_);
  out.put(live_cells_);
  ratings_.write(out);
  for (const std::string& name : kind_names_) out.put_all(name);
}

void CellStore::read_meta(ByteReader& in) {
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

void CellStore::set_bounds(RatingScale bounds) {
  rules_.least_rating = bounds.lowest;
  rules_.greatest_rating = bounds.highest;
}

void CellStore::update_scale() {
  scale_ = settings_.rating_scale ? settings_.rating_scale : ratings_.inferred_scale(bounds());
  mean_rating_ = ratings_.mean(bounds());
  constexpr float kShareOfNoInterest = 0.2F;  // An engagement below this share of the mean shows no interest.
  least_engagement_ = engagement_steps(kShareOfNoInterest * catalog_.mean_engagement());
  // Where all ratings are the same, none is a low one.
  bottom_rating_ = scale_ && scale_->lowest < scale_->highest ? scale_->lowest : -kMaxHundredths - 1;
}

UserId CellStore::peek_user_id(std::string_view name) const {
  DirectoryEntry scratch;
  return directory_.peek(digest(name), scratch).user;
}

void CellStore::prefetch_users(std::span<const UserId> few) const {
  // Prefetch only the two ends of a long history. The hardware prefetcher takes care of the rest.
  static constexpr std::size_t kCellsAtEachEnd = 32;
  users_.look_ahead(few, [](std::size_t, const User& user) {
    const std::span<const Cell> cells = user.history.recent();
    const std::size_t newest = std::min(kCellsAtEachEnd, cells.size());
    prefetch_all(cells.first(std::min(kCellsAtEachEnd, cells.size() - newest)));
    prefetch_all(cells.last(newest));
  });
}

std::vector<UserId> CellStore::load_users_of(std::span<const Event> events, Workers& workers) {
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

std::span<const UserId> CellStore::users_of(ItemId item, CellScratch& scratch) const {
  return columns_.peek(item, scratch.column).users(scratch.ids);
}

void CellStore::for_each_user_of(ItemId item, CellScratch& scratch,
                                 const std::function<void(UserId, const User&)>& visit) const {
  const std::span<const UserId> users = users_of(item, scratch);
  for (std::size_t at = 0; at < users.size(); ++at) {
    if (at % kLookAhead == 0) prefetch_users(few_from(users, at));
    visit(users[at], users_.peek(users[at], scratch.user));
  }
}

void CellStore::for_each_user(const std::function<void(UserId, const User&)>& visit) const {
  User scratch;
  for (UserId id = user_ids_.next(0); id != kNoId; id = user_ids_.next(id + 1)) {
    if (const User& found = users_.peek(id, scratch); found.history.cell_count() > 0) visit(id, found);
  }
}

FactKind CellStore::kind_of(const std::string& type) const {
  const auto found = std::find(kind_names_.begin() + kDislikeKind, kind_names_.end(), type);
  const auto kind = static_cast<FactKind>(found - kind_names_.begin());
  return found != kind_names_.end() && (kind == kDislikeKind || rules_.weights[kind] > 0) ? kind : kDeleteKind;
}

std::array<CellStore::Lookup, kLookAhead> CellStore::look_up(std::span<const Event> few) const {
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

UserId CellStore::intern_user(const NameDigest& key, std::string_view name) {
  if (const UserId known = directory_.get(key).user; known != kNoId) return known;
  if (user_ids_.size() == kNoId) throw FatalError("the state holds four billion users; set a `window`");
  const UserId user = directory_.edit(key).user = user_ids_.insert_unused();
  user_count_ = std::max(user_count_, user + 1);
  users_.create(user).name = name;
  return user;
}

void CellStore::release_if_empty(UserId user) {
  const User& record = users_.get(user);
  if (record.empty() || !record.history.empty() || has_markers(user)) return;
  FRESHET_CHECK(user_ids_.contains(user));
  assert(find_user(record.name) == user && baskets_.of(user).empty());
  directory_.edit(digest(record.name)).user = kNoId;
  users_.edit(user) = User();
  user_ids_.erase(user);
  for (IdSet& raters : raters_beyond_) raters.erase(user);
}

Facts CellStore::facts_of(UserId user, ItemId item) {
  Facts facts;
  if (user == kNoId || item == kNoId) return facts;
  const History& history = users_.get(user).history;
  history.get_facts(item, history.place_of(item), facts);
  return facts;
}

void CellStore::store_new_facts(UserId user, ItemId item, std::size_t place, const Valuation& counted_by) {
  History& history = users_.edit(user).history;
  const bool was_live = history.cell_count() > 0;
  history.set_facts(
      item, place, new_facts_, rules_,
      [this, user](std::span<const Cell> recent, std::size_t at, int sign) { note_sequence(user, recent, at, sign); });
  live_users_ += static_cast<int>(history.cell_count() > 0) - static_cast<int>(was_live);
  if (history.cell_count() == 0) delta_->emptied.push_back(user);
  count(user, cell_of(old_facts_, counted_by), cell_of(new_facts_, rules_));
}

bool CellStore::replace_facts(UserId user, ItemId item, const Facts& facts) {
  const History& history = users_.get(user).history;
  // A cell that gets older must be removed first, because it may then belong in the archive.
  if (const std::optional<Cell> cell = cell_of(facts, rules_); cell && history.older_count() > 0) {
    const std::optional<Cell> old = history.cell(item, rules_);
    if (old && old->time > cell->time) change_cell(user, item, [](Facts& own) { own.clear(); });
  }
  return change_cell(user, item, [&facts](Facts& own) { own = facts; });
}

void CellStore::count(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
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

bool CellStore::may_be_seed(std::span<const Cell> recent, const Cell& cell) const {
  std::size_t newer = 0;
  for (auto other = recent.rbegin(); other != recent.rend() && other->time > cell.time && newer < kSeeds; ++other)
    newer += static_cast<std::size_t>(shows_interest(*other));
  return newer < kSeeds;
}

void CellStore::note_sequence(UserId user, std::span<const Cell> recent, std::size_t at, int sign) {
  const std::size_t from = at - std::min(at, SequenceChange::kContext);
  const std::size_t to = std::min(recent.size(), at + 1 + SequenceChange::kContext);
  std::vector<Cell>& sequences = delta_->sequences;
  const auto place = [first = sequences.size(), from](std::size_t of) {
    return static_cast<std::uint32_t>(first + of - from);
  };
  delta_->steps.push_back({user, sign, place(from), place(at), place(to)});
  sequences.insert(sequences.end(), recent.begin() + from, recent.begin() + to);
}

void CellStore::mark_deleted(UserId user, std::string_view item, Time time) {
  markers_.edit(user).mark(digest(item), time);
  newest_marker_ = std::max(newest_marker_, time);
}

Time CellStore::marked_until(UserId user, std::string_view item, Time relevant_from) {
  return user == kNoId || newest_marker_ == kNever || newest_marker_ < relevant_from
             ? kNever
             : markers_.get(user).time_of(digest(item));
}

Time CellStore::peek_marked_until(UserId user, std::string_view item) const {
  DeleteMarkers scratch;
  return user == kNoId || newest_marker_ == kNever ? kNever : markers_.peek(user, scratch).time_of(digest(item));
}

void CellStore::drop_from_cell(UserId user, ItemId item, Time until) {
  baskets_.drop_until(user, item, until, *delta_);
  change_cell(user, item, [until](Facts& facts) { drop_facts_until(facts, until); });
}

std::size_t CellStore::drop_until(UserId user, Time until) {
  std::size_t dropped = baskets_.drop_until(user, kNoId, until, *delta_);
  History& history = users_.edit(user).history;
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

Time CellStore::oldest_time_of(UserId user) {
  History& history = users_.edit(user).history;
  Time oldest = history.empty() ? INT64_MAX : history.oldest_fact().first;
  if (has_markers(user)) oldest = std::min(oldest, markers_.get(user).oldest());
  return baskets_.of(user).empty() ? oldest : std::min(oldest, baskets_.of(user).front().time);
}

// All cells are updated in one task, since a cell does not record which bounds its value was clamped to.
CellStore::Task CellStore::reclamp_task(std::size_t most_users) {
  const RatingScale wanted = wanted_bounds();
  if (wanted == bounds()) return nullptr;
  const Hundredths tighter = std::min(wanted.highest, rules_.greatest_rating);
  const IdSet& raters = raters_beyond_[tighter == RatingCounts::kUsualBounds[0] ? 0 : 1];
  if (raters.size() > most_users) return nullptr;
  Task task = [this, &raters, tighter, counted_by = static_cast<const Valuation&>(rules_),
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
  return task;
}

void CellStore::rebuild_user(UserId user) {
  user_ids_.insert(user);
  user_count_ = user + 1;
  delta_->emptied.push_back(user);
  Facts kept = std::exchange(users_.edit(user).history, History()).all_facts();
  std::erase_if(kept, [this](const Fact& fact) { return fact.time < horizon() || !is_counted(fact.kind); });
  for (Fact& fact : kept) {
    if (fact.rated()) fact.engagement = 0;
  }
  baskets_.rebuild(user, purchase_kind_ == kDeleteKind ? INT64_MAX : horizon(), *delta_);
  for (auto first = kept.begin(); first != kept.end();) {
    const auto end = std::find_if(first, kept.end(), [&](const Fact& fact) { return fact.id != first->id; });
    change_cell(user, first->id, [&](Facts& facts) { facts.assign(first, end); });
    first = end;
  }
}

void CellStore::verify(std::vector<std::string>& differences) const {
  std::vector<ItemTotals> totals(catalog_.size());
  // For each item, a hash of its users that ignores their order.
  std::vector<std::uint64_t> audiences(catalog_.size());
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
