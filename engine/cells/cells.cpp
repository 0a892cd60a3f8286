#include "engine/cells/cells.h"

#include "engine/base/check.h"
#include "engine/cells/identity/identity.h"
#include "engine/cells/rebuild.h"
#include "engine/cells/user_events.h"

namespace freshet {

struct Cells::Parts {
  Parts(const EngineSettings& settings, CellStore& cells, Tables& tables, bool rebuilding)
      : logins(tables, settings.window),
        sourced(tables, TableTag::kSourcedFacts),
        books(settings, cells.clock(), tables, rebuilding,
              [&cells](std::string_view item) { return cells.catalog().product_of(item); }),
        profiles(tables),
        expiry(settings.window, cells, logins, sourced, books, profiles, tables, rebuilding),
        interactions(settings, cells, sourced, books, profiles, expiry),
        identity(cells, logins, interactions, expiry) {}

  Logins logins;
  SourcedFactsTable sourced;
  Books books;
  Profiles profiles;
  Expiry expiry;
  Interactions interactions;
  Identity identity;
};

Cells::Cells(const EngineSettings& settings, Tables& tables, bool rebuilding, const ReportProgress& progress)
    : CellStore(settings, tables, rebuilding), parts_(std::make_unique<Parts>(settings, *this, tables, rebuilding)) {
  if (rebuilding) task_ = Rebuild(*this, parts_->books, parts_->interactions, parts_->expiry, progress);
}

Cells::~Cells() = default;

void Cells::configure(const Scenarios& scenarios, const std::bitset<256>& watched_kinds) {
  parts_->books.configure(scenarios);
  edit_catalog().note_new_conditions();
  watch(watched_kinds);
  parts_->interactions.note_impressions(
      std::ranges::any_of(scenarios.all(), [](const auto& entry) { return entry.second.rest_after > 0; }));
}

std::size_t Cells::apply(std::span<const Event> events, Delta& delta) {
  FRESHET_CHECK(!has_task());
  write_to(delta);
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
  write_to(delta);
  for (; has_task() && !delta.is_full(); ++delta.work) {
    if (task_()) continue;
    task_ = nullptr;
    update_scale();
  }
}

OwnedEvent Cells::resolve(const Event& event, const Lookup& lookup) {
  Time time = event.time.value_or(now());
  const Owner owner = parts_->identity.owner_of({lookup.user, event.user}, time);
  // An interaction without a time counts as the newest. Deletes do not move the clock, so put it after them explicitly.
  if (!event.time && event.action == Action::kInteract)
    time = std::max(time, parts_->interactions.deleted_until(owner.key, event.item, lookup.item, time));
  return {event, owner, time, lookup.item};
}

void Cells::apply(const Event& event, const Lookup& lookup) {
  Identity& identity = parts_->identity;
  const Owner named{lookup.user, event.user};
  const Time time = event.time.value_or(now());
  if (!event.alias.empty() && !event.user.empty() && !named.is_alias()) identity.log_in(named, event.alias, time);
  switch (event.action) {
    case Action::kIdentify: return;
    case Action::kDeleteUser: task_ = identity.erasure_task(named, time, event.time.has_value()); return;
    case Action::kDeleteItem: return erase_item(event.item, time);
    case Action::kDescribeItem: return describe_item(event);
    case Action::kInteract:
    case Action::kDeleteCell:
    case Action::kReturn:
    case Action::kDescribeUser:
    case Action::kImpression: break;
  }
  const OwnedEvent owned = resolve(event, lookup);
  if (erasures() > 0 && event.action != Action::kDeleteCell) identity.count_if_just_erased(owned.owner.key, time);
  parts_->interactions.apply(owned);
}

std::optional<ClickedList> Cells::list_clicked_by(const Event& event) {
  if (!may_click_a_list(event)) return std::nullopt;
  const OwnedEvent owned = resolve(event, {digest(event.user), catalog().find(event.item)});
  const ScenarioId scenario = parts_->books.number_of(event.scenario);
  if (!event.scenario.empty() && scenario == kNoScenario) return std::nullopt;
  std::optional<ClickedList> list =
      find_clicked_list(parts_->books.of(owned.owner.key), catalog(), {owned.time, event.item, scenario});
  if (list) list->user = owned.owner.name;
  return list;
}

UserId Cells::user_changed_by(const Event& event) {
  return parts_->interactions.user_changed_by(resolve(event, {digest(event.user), catalog().find(event.item)}));
}

void Cells::erase_item(const std::string& name, Time until) {
  if (until < edit_catalog().get(name).deleted_at) return;
  edit_catalog().mark_deleted(name, until, delta());
  const ItemId item = catalog().find(name);
  if (item == kNoId) return parts_->expiry.schedule_if_dormant(name);
  delta().eligibility.push_back(item);
  CellScratch scratch;
  const std::span<const UserId> column = users_of(item, scratch);
  task_ = [this, item, until, users = std::vector(column.begin(), column.end()), next = std::size_t{0}]() mutable {
    if (next == users.size()) return false;
    parts_->interactions.drop_from_cell(users[next++], item, until);
    return true;
  };
}

void Cells::describe_item(const Event& event) {
  if (!event.details) return;
  edit_catalog().describe(event, clock().newest(), horizon(), delta());
}

void Cells::release_item(ItemId item) {
  const std::string name(catalog().name(item));
  const bool turns_dormant = catalog()[item].matters_until() != kNever;
  edit_catalog().release(item);
  if (turns_dormant) parts_->expiry.schedule_if_dormant(name);
}

bool Cells::is_tidy() const {
  return !parts_->expiry.is_due() && !parts_->books.needs_expiry() && !has_bounds_to_move();
}

bool Cells::expire(std::size_t& budget, Delta& delta) {
  FRESHET_CHECK(!has_task());
  write_to(delta);
  for (; budget > 0 && parts_->expiry.is_due(); ++delta.work) {
    if (delta.is_full()) return true;
    budget -= std::min(budget, parts_->expiry.step());
  }
  for (; budget > 0 && parts_->books.needs_expiry(); ++delta.work, --budget) {
    if (delta.is_full()) return true;
    const auto [user, changes] = parts_->books.expire_one();
    if (!changes.revised.empty()) parts_->interactions.sync_purchases(user, changes);
  }
  update_scale();
  return false;
}

void Cells::reclamp_outliers(std::size_t most_users) {
  FRESHET_CHECK(!has_task());
  task_ = reclamp_task(most_users);
}

std::vector<Event> Cells::events_of(const std::string& user) const {
  return stored_events_of(user, *this, parts_->sourced, parts_->books, parts_->logins, parts_->profiles);
}

Outcomes Cells::outcomes(const Scenarios& scenarios, bool by_day) const {
  return parts_->books.outcomes(scenarios, by_day);
}

std::vector<std::string> Cells::currencies_without_rate() const {
  std::vector<std::string> names;
  std::ranges::transform(parts_->books.currencies_apart(), std::back_inserter(names), &Currency::name);
  return names;
}

const Scenario& Cells::arm_for(const Scenarios& scenarios, const Scenario& scenario, std::string_view user) const {
  const Experiment* const experiment = user.empty() ? nullptr : scenarios.experiment_on(scenario);
  if (experiment == nullptr) return scenario;
  const NameDigest key = digest(user);
  // A login moves the alias's impressions to the account. Look there first, so that the visitor stays in the same arm.
  const std::optional<NameDigest> account =
      user.starts_with(kAliasPrefix) ? parts_->logins.last_account_of(key) : std::nullopt;
  const std::string* arm = account ? parts_->books.arm_of(*account, experiment->name) : nullptr;
  if (arm == nullptr) arm = parts_->books.arm_of(key, experiment->name);
  return scenarios.named(arm != nullptr ? *arm : experiment->arm_of(user));
}

std::vector<std::string> Cells::resting_items(std::string_view user, const Scenario& scenario) const {
  return parts_->books.resting(digest(user), scenario.name, scenario.rest_after);
}

UserTraits Cells::traits_of(std::string_view user, const AttributeValues* given_context) const {
  Profile scratch;
  return traits_in(user.empty() ? scratch : parts_->profiles.peek(digest(user), scratch), given_context);
}

void Cells::find_context(std::string_view user, const AttributeValues* given, std::vector<ContextKey>& keys) const {
  keys.clear();
  if (!parts_->profiles.is_used()) return;
  Profile scratch;
  add_context_keys(user.empty() ? scratch : parts_->profiles.peek(digest(user), scratch), given, keys);
}

ScenarioId Cells::number_of(const Scenario& scenario) const { return parts_->books.number_of(scenario.name); }

void Cells::find_showings(std::string_view user, Time before, std::vector<Showing>& showings) const {
  Customer scratch;
  find_recent_showings(user.empty() ? scratch : parts_->books.peek(digest(user), scratch), catalog(), before, showings);
}

void Cells::verify(std::vector<std::string>& differences) const {
  CellStore::verify(differences);
  parts_->books.verify(differences);
  Baskets::Lines scratch;
  for_each_user([&](UserId user, const User& record) {
    std::vector<ItemId> in_cells, in_baskets;
    for (const Fact& fact : record.history.all_facts()) {
      if (fact.kind == purchase_kind()) in_cells.push_back(fact.id);
    }
    std::ranges::transform(baskets().peek(user, scratch), std::back_inserter(in_baskets), &BasketLine::item);
    if (sort_unique(in_cells) != sort_unique(in_baskets))
      differences.push_back("the purchases of user " + record.name + " differ from their cells");
  });
}

std::uint64_t Cells::too_old() const { return parts_->interactions.too_old(); }
std::uint64_t Cells::late() const { return parts_->interactions.late(); }
std::uint64_t Cells::just_erased() const { return parts_->identity.just_erased(); }
std::uint64_t Cells::too_late_to_report() const { return parts_->books.too_late(); }

}  // namespace freshet
