#include "engine/publishing/scenario_feed.h"

#include <fmt/format.h>

#include "engine/base/check.h"

namespace freshet {
namespace {

constexpr std::size_t kListsPerTask = 8;
// Fewer lists take under a millisecond, and another core would first have to be woken and to fill its cache.
constexpr std::size_t kFewestListsWorthAThread = 32;

// Returns the next member after the cursor, wrapping around at the end. The set must not be empty.
Id next_in_turn(const IdSet& ids, Id cursor) {
  const Id next = ids.next(cursor + 1);
  return next != kNoId ? next : ids.next(0);
}

}  // namespace

ScenarioFeed::Tags ScenarioFeed::Tags::under(TableTag slot) {
  return {subtag(slot, 's'), subtag(slot, 'c'), subtag(slot, 'o'), subtag(slot, 't'), subtag(slot, 'i'),
          subtag(slot, 'r'), subtag(slot, 'h'), subtag(slot, 'p'), subtag(slot, 'n')};
}

ScenarioFeed::ScenarioFeed(Workspace& workspace, ListKind kind, const Tags& tags)
    : workspace_(workspace),
      view_(workspace.view),
      kind_(kind),
      shown_(workspace.tables, tags.shown),
      list_counts_(workspace.tables, tags.counts),
      reverse_index_(workspace.tables, tags.reverse_index),
      outdated_(workspace.tables, tags.outdated),
      too_short_(workspace.tables, tags.too_short),
      idle_(workspace.tables, tags.idle),
      placements_(workspace.tables, tags.placements),
      clock_(workspace.view, workspace.tables, tags.clock),
      record_(workspace.tables, tags.record, [this](ByteWriter& out) {
        for (Id cursor : {search_cursor_, outdated_cursor_}) out.put(cursor);
        out.put_all(removed_);
        out.put(has_reverse_index_);
        out.put_all(definition_);
        out.put_all(global_list_scores_);
      }) {
  list_counts_.load();
  list_counts_.grow(view_.cells.catalog().size());
  record_.load([this](ByteReader& in) {
    for (Id* cursor : {&search_cursor_, &outdated_cursor_}) in.get(*cursor);
    in.get_all(removed_);
    if (in.done()) return;
    in.get(has_reverse_index_);
    in.get_all(definition_);
    in.get_all(global_list_scores_);
  });
}

bool ScenarioFeed::any_arm(const std::function<bool(const Scenario&)>& test) const {
  return std::ranges::any_of(arms_, [&test](const Scenario* arm) { return test(*arm); });
}

void ScenarioFeed::follow(const Scenario& scenario) {
  scenario_ = &scenario;
  arms_ = {&scenario};
  std::vector<std::string> tables = {"scenarios." + scenario.name + "."};
  if (const Experiment* experiment = view_.scenarios.experiment_on(scenario)) {
    arms_.clear();
    tables = {"experiments." + experiment->name + "."};
    for (const auto& arm : experiment->arms) {
      arms_.push_back(&view_.scenarios.named(arm.first));
      tables.push_back(fmt::format("scenarios.{}.", arm.first));
    }
  }
  depends_on_now_ = any_arm(&Scenario::depends_on_now);
  reads_attributes_ = depends_on_now_ || any_arm([](const Scenario& arm) { return !arm.attributes().empty(); });
  if (!has_reverse_index_ && (reads_attributes_ || kind_ == ListKind::kScenario)) build_reverse_index();

  std::string definition;
  for (const auto& [name, text] : view_.settings.scenarios) {
    if (std::ranges::any_of(tables, [&name = name](const std::string& table) { return name.starts_with(table); }))
      definition += fmt::format("{}={}\n", name, text);
  }
  if (std::exchange(definition_, definition) != definition) republish_all();
}

void ScenarioFeed::build_reverse_index() {
  has_reverse_index_ = true;
  const IdSet& users = view_.cells.user_ids();
  for (UserId user = users.next(0); user != kNoId && kind_ == ListKind::kRecommendations; user = users.next(user + 1)) {
    for (const ItemId item : shown_.get(user).values) reverse_index_.edit(item).add(user);
    workspace_.gatekeeper.trim_now_and_then();
  }
  for (const ItemId item : std::exchange(removed_, {})) note_removed(item);
}

void ScenarioFeed::publish_round(const RoundChanges& changes, const Budget& budget, ListSink& sink) {
  follow_clock();
  note_outdated(changes);
  idle_.advance(budget.load.events);
  if (budget.load.defers_lists) return defer_round(changes, sink);
  if (is_for() == Scenario::For::kAll) return publish(std::array<Id, 1>{}, Send::kIfChanged, sink);
  std::vector<Id> active;
  if (is_for() == Scenario::For::kUser) {
    // Users who only lost cells to expiry or to a deleted item wait their turn, unless they lost their last cell.
    std::ranges::set_union(changes.users_without_cells, changes.acting_users, std::back_inserter(active));
    std::erase_if(active, [this](UserId user) { return !owns_user(user); });
    publish(active, Send::kUnlessStillEmpty, sink);
    std::erase_if(active,
                  [&changes](UserId user) { return std::ranges::binary_search(changes.users_without_cells, user); });
  } else if (scenario_->model == RecommendModel::kSimilar) {
    active = changes.chosen_items;
  }
  for (const Id subject : active) idle_.note_active(subject);

  const std::size_t needed = publish_waiting(budget.waiting_lists, budget.searched_lists, sink);
  if (changes.acting_users.empty()) return;  // No model has learned anything.
  std::vector<Id> idle;
  idle_.take(own_share_of(budget.idle_lists(needed)), idle);
  publish(idle, Send::kIfChanged, sink);
}

// An erased user's list is replaced even now, since it shows what they chose.
void ScenarioFeed::defer_round(const RoundChanges& changes, ListSink& sink) {
  if (is_for() == Scenario::For::kAll) return outdated_.insert(0);
  if (is_for() != Scenario::For::kUser) return;
  for (const UserId user : changes.acting_users) {
    if (owns_user(user)) outdated_.insert(user);
  }
  std::vector<Id> erased = changes.erased_users;
  std::erase_if(sort_unique(erased), [this](UserId user) { return !has_list(user); });
  publish(erased, Send::kUnlessStillEmpty, sink);
}

bool ScenarioFeed::owns_user(UserId user) const {
  User scratch;
  return workspace_.ownership.owns_all() || workspace_.ownership.owns(view_.cells.peek_user(user, scratch).name);
}

// Returns this instance's share of the refreshes, so that a cluster refreshes as many idle lists as one engine would.
std::size_t ScenarioFeed::own_share_of(std::size_t turns) {
  const std::size_t parts = share_remainder_ + turns * workspace_.ownership.owned.size();
  share_remainder_ = parts % workspace_.ownership.shards;
  return parts / workspace_.ownership.shards;
}

std::size_t ScenarioFeed::publish_waiting(std::size_t lists, std::size_t looks, ListSink& sink) {
  std::vector<Id> subjects;
  find_lists_with_removed(lists, looks, subjects);
  for (const Id subject : subjects) outdated_.erase(subject);
  while (subjects.size() < lists && outdated_.size() > 0) {
    subjects.push_back(outdated_cursor_ = next_in_turn(outdated_, outdated_cursor_));
    outdated_.erase(outdated_cursor_);
    if (is_for() == Scenario::For::kUser) idle_.add_if_room(outdated_cursor_);
  }
  publish(subjects, Send::kUnlessStillEmpty, sink);
  std::erase_if(removed_,
                [this](ItemId item) { return list_counts_[item].count == 0 || view_.cells.catalog().eligible(item); });
  return subjects.size();
}

void ScenarioFeed::publish_in_background(std::size_t lists, std::size_t looks, ListSink& sink) {
  follow_clock();
  const std::size_t made = publish_waiting(lists, looks, sink);
  if (made >= lists || !placements_.is_under_way()) return;
  const std::vector<Id> subjects = placements_.take(
      lists - made, [this](ItemId item) { return subjects_likely_to_want(item); },
      [this](Id subject) { return subject_after(subject); });
  publish(subjects, Send::kIfItPlacesAnItem, sink);
}

std::size_t ScenarioFeed::subject_count() const {
  return is_for() == Scenario::For::kUser ? view_.cells.user_ids().size() : view_.cells.catalog().size();
}

Id ScenarioFeed::subject_after(Id subject) const {
  if (subject_count() == 0) return kNoId;
  return is_for() == Scenario::For::kUser ? next_in_turn(view_.cells.user_ids(), subject)
                                          : static_cast<Id>((subject + 1) % subject_count());
}

// Returns the items most similar to this one in content or, if the subjects are users, some users of those items.
std::vector<Id> ScenarioFeed::subjects_likely_to_want(ItemId item) const {
  constexpr std::size_t kSimilarItems = 16, kUsersOfEach = 16;
  Recommender::Scratch& scratch = *workspace_.scratch[0];
  const Cell seed(0, item);
  if (item >= view_.cells.catalog().size() || !scratch.content.reset({&seed, 1})) return {};
  scratch.eligibility.reset({});
  const std::span<const ItemId> similar = scratch.content.find(scratch.eligibility, kSimilarItems);
  if (is_for() == Scenario::For::kItem) return {similar.begin(), similar.end()};
  std::vector<Id> users;
  CellScratch cells;
  for (const ItemId other : similar) {
    const std::span<const UserId> all = view_.cells.users_of(other, cells);
    std::ranges::copy(all.last(std::min(kUsersOfEach, all.size())), std::back_inserter(users));
  }
  return std::move(sort_unique(users));
}

void ScenarioFeed::find_lists_with_removed(std::size_t most, std::size_t looks, std::vector<UserId>& users) {
  if (removed_.empty()) return;
  const Catalog& catalog = view_.cells.catalog();
  VectorRecord<ItemId> scratch;
  for (looks = std::min(looks, view_.cells.user_ids().size()); looks > 0 && users.size() < most; --looks) {
    search_cursor_ = next_in_turn(view_.cells.user_ids(), search_cursor_);
    const std::vector<ItemId>& items = shown_.peek(search_cursor_, scratch).values;
    if (!std::ranges::all_of(items, [&](ItemId item) { return catalog.eligible(item); }))
      users.push_back(search_cursor_);
  }
}

std::size_t ScenarioFeed::waiting() const {
  std::size_t lists = outdated_.size() + (placements_.is_under_way() || (depends_on_now_ && clock_.is_due()) ? 1 : 0);
  for (ItemId item : removed_) lists += std::max<std::size_t>(list_counts_[item].count, 1);
  return lists;
}

void ScenarioFeed::republish_all() {
  const IdSet& users = view_.cells.user_ids();
  switch (is_for()) {
    case Scenario::For::kAll: return outdated_.insert(0);
    case Scenario::For::kUser:
      for (UserId user = users.next(0); user != kNoId; user = users.next(user + 1)) outdated_.insert(user);
      return;
    case Scenario::For::kItem:
      for (ItemId item = 0; item < view_.cells.catalog().size(); ++item) {
        if (!view_.cells.catalog()[item].empty()) outdated_.insert(item);
      }
  }
}

void ScenarioFeed::outdate_lists_containing(ItemId item) {
  std::vector<Id> scratch;
  if (any_list_holds(item)) {
    for (const Id subject : reverse_index_.get(item).users(scratch)) outdated_.insert(subject);
  }
}

// Outdates the lists of the items that were bought with this one, since its score there depends on all of its pairs.
void ScenarioFeed::outdate_partners(ItemId item) {
  OrderPairs::Row scratch;
  for (const OrderPairs::Partner& partner : view_.order_pairs.of(item, scratch)) {
    if (static_cast<std::size_t>(partner.users) >= view_.settings.neighbors.min_support) outdated_.insert(partner.item);
  }
}

// Outdates the lists that a change in the item's description affects. A list with filler can wait for its next refresh
// to gain the item, but a list without filler has to be made again now.
void ScenarioFeed::outdate_lists_of(ItemId item) {
  if (reads_attributes_) outdate_lists_containing(item);
  if (is_for() == Scenario::For::kItem) outdated_.insert(item);
  if (scenario_->model == RecommendModel::kTogether) return outdate_partners(item);
  CellScratch scratch;
  if (any_arm([](const Scenario& arm) { return arm.lists_own_items(); })) {
    for (const UserId user : view_.cells.users_of(item, scratch)) outdated_.insert(user);
  }
}

void ScenarioFeed::outdate_short_lists() {
  for (Id subject = 0; too_short_.size() > 0; too_short_.erase(subject))
    outdated_.insert(subject = too_short_.next(subject));
}

// Both spans must be sorted.
void ScenarioFeed::note_described(std::span<const ItemId> items, std::span<const ItemId> offered) {
  const bool takes_any_item = is_for() != Scenario::For::kAll && any_arm(&Scenario::falls_back_to_trending);
  const bool has_rules = any_arm([](const Scenario& arm) { return !arm.filter.is_empty() || !arm.boosts.empty(); });
  for (const ItemId item : items) {
    if (has_reverse_index_) outdate_lists_of(item);
    const bool is_new = std::ranges::binary_search(offered, item);
    if ((is_new || has_rules) &&
        any_arm([&](const Scenario& arm) { return workspace_.scratch[0]->rules.may_pass(arm, item); })) {
      outdate_short_lists();
      if (takes_any_item) placements_.note_item(item, is_new, subject_count());
    }
    workspace_.gatekeeper.trim_now_and_then();
  }
}

void ScenarioFeed::follow_clock() {
  if (!depends_on_now_ || !clock_.is_due()) return;
  const RuleClock::Changes changes = clock_.advance(arms_);
  note_described(changes.items, {});
  if (is_for() == Scenario::For::kAll && !changes.items.empty()) outdated_.insert(0);
  if (is_for() == Scenario::For::kItem && changes.any_list) placements_.note_that_any_list_may_change(subject_count());
}

void ScenarioFeed::note_outdated(const RoundChanges& changes) {
  const auto outdate = [this](std::span<const Id> subjects) {
    for (const Id subject : subjects) outdated_.insert(subject);
  };
  if (is_for() == Scenario::For::kUser) outdate(changes.outdated_users);
  if (is_for() == Scenario::For::kUser && any_arm([](const Scenario& arm) { return arm.rest_after > 0; }))
    outdate(changes.shown_users);
  if (scenario_->model == RecommendModel::kSimilar) outdate(changes.chosen_items);
  if (scenario_->model == RecommendModel::kTogether) {
    if (view_.order_pairs.has_new_scale()) republish_all();
    outdate(changes.bought_items);
    for (const ItemId item : changes.bought_items) outdate_partners(item);
  }

  if (changes.items_added && (!reads_attributes_ || changes.described_items.empty())) outdate_short_lists();
  note_described(changes.described_items, changes.offered_items);
}

void ScenarioFeed::note_removed(ItemId item) {
  if (has_reverse_index_) return outdate_lists_containing(item);
  if (const auto place = std::ranges::lower_bound(removed_, item);
      any_list_holds(item) && (place == removed_.end() || *place != item))
    removed_.insert(place, item);
}

void ScenarioFeed::forget(Id subject) {
  remember(subject, {});
  outdated_.erase(subject);
  too_short_.erase(subject);
  idle_.remove(subject);
}

Id ScenarioFeed::subject_named(std::string_view id) const {
  if (is_for() == Scenario::For::kAll) return id == kTrendingId ? 0 : kNoId;
  if (is_for() == Scenario::For::kItem) return view_.cells.catalog().find(id);
  const UserId user = view_.cells.peek_user_id(id);
  User scratch;
  return user != kNoId && view_.cells.peek_user(user, scratch).history.cell_count() > 0 ? user : kNoId;
}

void ScenarioFeed::make_list(Id subject, Recommender::Scratch& scratch, std::vector<Pick>& picks, List& list) const {
  const Catalog& catalog = view_.cells.catalog();
  const User* const user = is_for() == Scenario::For::kUser ? &view_.cells.peek_user(subject, scratch.user) : nullptr;
  const bool is_item = is_for() == Scenario::For::kItem;
  const std::string_view name = user != nullptr ? user->name : is_item ? catalog.name(subject) : kTrendingId;
  const Scenario& arm = view_.cells.arm_for(view_.scenarios, *scenario_, user != nullptr ? name : "");
  const Subject known = user != nullptr ? Subject::of(subject, user->history) : Subject();
  const bool exists = user != nullptr ? !known.recent.empty() : !is_item || catalog.is_known(subject);
  picks.clear();
  if (exists && workspace_.ownership.owns(name))
    workspace_.recommender.recommend({arm, arm.k, known, user != nullptr ? name : "", {&subject, is_item ? 1U : 0U}},
                                     scratch, picks);
  make_pick_list(view_, kind_, name, picks, list);
  add_fields(view_, arm, picks, list);
  if (kind_ == ListKind::kScenario) list.scenario = scenario_->name;
  if (kind_ == ListKind::kScenario || arms_.size() > 1) list.made_by = arm.name;
}

void ScenarioFeed::publish(std::span<const Id> subjects, Send send, ListSink& sink) {
  std::vector<List>& lists = workspace_.lists;
  const bool retrieves = any_arm([](const Scenario& arm) { return arm.model == RecommendModel::kNcf; });
  // With a filter, an item that starts to pass it belongs in every list that is not full, so those count as too short.
  const std::size_t enough = !scenario_->falls_back_to_trending() ? 0 : reads_attributes_ ? scenario_->k : 1;
  for (std::size_t first = 0; first < subjects.size(); first += kListsPerGroup) {
    const std::span<const Id> group = subjects.subspan(first, std::min(kListsPerGroup, subjects.size() - first));
    if (first > 0) workspace_.gatekeeper.trim();
    if (retrieves) workspace_.gatekeeper.without_readers([this] { workspace_.ncf->prepare_retrieval(); });
    workspace_.workers.for_each(
        group.size(), kListsPerTask, kFewestListsWorthAThread, [&](std::size_t at, std::size_t worker) {
          if (at % kListsPerTask == 0 && is_for() == Scenario::For::kUser)
            workspace_.recommender.look_ahead(group.subspan(at, std::min(kListsPerTask, group.size() - at)));
          make_list(group[at], *workspace_.scratch[worker], workspace_.picks[at], lists[at]);
        });

    std::size_t count = 0;
    for (std::size_t at = 0; at < group.size(); ++at) {
      if (at % kLookAhead == 0) prefetch_lists(few_from(group, at));
      const std::vector<Pick>& picks = workspace_.picks[at];
      if (send == Send::kIfItPlacesAnItem && !(workspace_.ownership.owns(lists[at].id) &&
                                               placements_.is_worth_publishing(shown_.get(group[at]).values, picks)))
        continue;
      // An outdated list is published even with the same items, since its reasons or its fields may have changed.
      const bool outdated = outdated_.contains(group[at]) && !picks.empty();
      const bool changed = remember(group[at], picks) || outdated;
      outdated_.erase(group[at]);
      too_short_.erase(group[at]);
      if (!workspace_.ownership.owns(lists[at].id)) {
        idle_.remove(group[at]);
        continue;
      }
      if (picks.size() < enough) too_short_.insert(group[at]);
      if (!changed && send != Send::kAlways && (send != Send::kUnlessStillEmpty || picks.empty())) continue;
      const std::string& arm = lists[at].made_by;
      view_.count_entries(arm.empty() ? *scenario_ : view_.scenarios.named(arm), &EntryCounts::published, lists[at]);
      if (count != at) std::swap(lists[count], lists[at]);
      ++count;
    }
    sink.publish(std::span(lists).first(count));
  }
}

void ScenarioFeed::prefetch_lists(std::span<const Id> few) const {
  shown_.look_ahead(few, [](std::size_t, const VectorRecord<ItemId>& list) { prefetch_all(list.values); });
}

// Records the list as published. Returns true if its items changed or, for a scenario's single list, if its scores did.
bool ScenarioFeed::remember(Id subject, std::span<const Pick> picks) {
  const bool rescored =
      is_for() == Scenario::For::kAll && !std::ranges::equal(global_list_scores_, picks, {}, {}, &Pick::score);
  if (rescored) {
    global_list_scores_.resize(picks.size());
    std::ranges::transform(picks, global_list_scores_.begin(), &Pick::score);
  }
  if (std::ranges::equal(shown_.get(subject).values, picks, {}, {}, &Pick::item)) return rescored;
  list_counts_.grow(view_.cells.catalog().size());
  std::vector<ItemId>& items = shown_.edit(subject).values;
  for (const ItemId item : items) {
    FRESHET_CHECK(list_counts_[item].count > 0);
    --list_counts_.edit(item).count;
    if (has_reverse_index_ && std::ranges::count(picks, item, &Pick::item) == 0)
      reverse_index_.edit(item).remove(subject);
  }
  for (const Pick& pick : picks) {
    ++list_counts_.edit(pick.item).count;
    if (has_reverse_index_ && std::ranges::count(items, pick.item) == 0) reverse_index_.edit(pick.item).add(subject);
  }
  items.resize(picks.size());
  std::ranges::transform(picks, items.begin(), &Pick::item);
  return true;
}

}  // namespace freshet
