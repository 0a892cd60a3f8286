#include "engine/cells/interactions.h"

#include "engine/base/stable_hash.h"

namespace freshet {

void Interactions::apply(const OwnedEvent& owned) {
  const Event& event = owned.event;
  if (event.action == Action::kInteract) return interact(owned);
  if (event.action == Action::kImpression) {
    if (owned.time < cells_.entry_of(owned.owner.key).erased_until) return;
    note_profile(owned);
    note_exposure(owned);
  } else if (event.action == Action::kDescribeUser) {
    // A file's row is as old as the export that it came from, whenever it is loaded. So it never undoes an erasure.
    const bool is_from_file = event.details && event.details->source != ItemSource::kEvent;
    if ((is_from_file ? kNever : owned.time) >= cells_.entry_of(owned.owner.key).erased_until) note_profile(owned);
  } else if (owned.time >= live_from(owned.owner.key)) {
    if (event.action == Action::kDeleteCell && event.line.empty()) return delete_cell(owned);
    if (cells_.purchase_kind() != kDeleteKind) record_order(owned);
  }
}

ItemId Interactions::number_of(const std::string& item, ItemId known) const {
  return known != kNoId ? known : cells_.catalog().find(item);
}

ItemId Interactions::intern_item(const std::string& item, ItemId known) {
  const ItemId number = number_of(item, known);
  return number != kNoId ? number : cells_.edit_catalog().add(item);
}

UserId Interactions::acting_user(const Owner& owner) {
  const UserId user = cells_.intern_user(owner.key, owner.name);
  expiry_.catch_up(user);
  cells_.delta().acting.push_back(user);
  return user;
}

std::span<Fact> Interactions::facts_stated_by(const OwnedEvent& owned) {
  const Event& event = owned.event;
  const FactKind kind = event.type.empty() ? kUntypedKind : cells_.kind_of(event.type);
  stated_.clear();
  if (kind == kDeleteKind) return {};
  if (event.rating) stated_.push_back({owned.time, 0, *event.rating, kRatingKind});
  const bool is_engaging = event.engagement && kind >= kUntypedKind && kind != cells_.purchase_kind();
  if (!event.rating || kind != kUntypedKind)
    stated_.emplace_back(owned.time, 0, 0, kind, is_engaging ? engagement_steps(*event.engagement) : 0);
  return stated_;
}

Time Interactions::deleted_until(const NameDigest& user, const std::string& item, ItemId number, Time relevant_from) {
  Time until = (number != kNoId ? cells_.catalog()[number] : cells_.edit_catalog().get(item)).deleted_at;
  if (const SourcedFacts::Entries* entries = sourced_.get(user).find(item))
    until = std::max(until, SourcedFacts::deleted_until(*entries));
  return std::max(until, cells_.marked_until(cells_.entry_of(user).user, item, relevant_from));
}

UserId Interactions::user_changed_by(const OwnedEvent& owned) {
  const NameDigest& key = owned.owner.key;
  const UserId user = cells_.entry_of(key).user;
  const ItemId item = number_of(owned.event.item, owned.item);
  if (user == kNoId || owned.time < std::max(live_from(key), deleted_until(key, owned.event.item, item, owned.time)))
    return kNoId;
  Facts facts = cells_.facts_of(user, item);
  const std::optional<Cell> before = cell_of(facts, cells_.rules());
  for (Fact& fact : facts_stated_by(owned)) {
    fact.id = item;
    add_fact(facts, fact);
  }
  return cell_of(facts, cells_.rules()) != before ? user : kNoId;
}

void Interactions::interact(const OwnedEvent& owned) {
  std::span<Fact> stated = facts_stated_by(owned);
  if (stated.empty()) return;
  const Time reached = std::min(owned.time, owned.event.arrived);
  cells_.edit_clock().note_interaction(reached);
  too_old_ += static_cast<std::uint64_t>(owned.time < cells_.horizon());
  if (owned.time < live_from(owned.owner.key)) return;
  note_profile(owned);
  if (!stated.back().disliked()) note_exposure(owned);
  const std::uint64_t cells_before = cells_.live_cells();
  const bool is_purchase = stated.back().kind == cells_.purchase_kind();
  if (is_purchase) stated = stated.first(stated.size() - 1);
  bool changed = !stated.empty() && add_facts(owned, stated);
  if (is_purchase) changed |= record_order(owned);
  if (!changed) return;
  if (cells_.live_cells() > cells_before && profiles_.is_used() && owned.event.type != EventTypes::kDislike)
    note_feedback(FeedbackNote::Kind::kChoice, owned);
  late_ += static_cast<std::uint64_t>(cells_.clock().is_late(owned.time));
  cells_.edit_clock().note_change(reached);
}

void Interactions::note_exposure(const OwnedEvent& owned) {
  if (!keeps_books_) return;
  const Books::Noted noted = books_.note_exposure(owned);
  if (noted.shown) note_feedback(FeedbackNote::Kind::kImpression, owned, *noted.shown);
  if (noted.clicked) note_feedback(FeedbackNote::Kind::kClick, owned, *noted.clicked);
  if (!noted.may_change_arm && !(noted.is_new && notes_impressions_ && owned.event.action == Action::kImpression))
    return;
  if (const UserId user = cells_.entry_of(owned.owner.key).user; user != kNoId)
    (noted.may_change_arm ? cells_.delta().acting : cells_.delta().shown).push_back(user);
}

void Interactions::note_profile(const OwnedEvent& owned) {
  const Event& event = owned.event;
  if (event.context && owned.time >= cells_.horizon() && profiles_.note_context(owned))
    expiry_.schedule_profile(owned.owner.key, owned.time);
  if (event.action != Action::kDescribeUser || !event.details || !profiles_.describe(owned)) return;
  if (const UserId user = cells_.entry_of(owned.owner.key).user; user != kNoId) cells_.delta().acting.push_back(user);
}

void Interactions::note_feedback(FeedbackNote::Kind kind, const OwnedEvent& owned, const ListPlace& place) {
  Delta& delta = cells_.delta();
  const auto first = static_cast<std::uint32_t>(delta.contexts.size());
  add_context_keys(profiles_.of(owned.owner.key), owned.event.context.get(), delta.contexts);
  const auto end = static_cast<std::uint32_t>(delta.contexts.size());
  if (kind == FeedbackNote::Kind::kChoice && first == end) return;
  // An item's first click is noted before its cell exists. Give the item an id now, or the click would be lost.
  const ItemId item = kind == FeedbackNote::Kind::kClick ? intern_item(owned.event.item, owned.item)
                                                         : number_of(owned.event.item, owned.item);
  delta.feedback.push_back(
      {kind, item, stable_hash(owned.owner.name), std::min(owned.time, owned.event.arrived), place, first, end});
}

bool Interactions::add_facts(const OwnedEvent& owned, std::span<Fact> stated) {
  const std::string& name = owned.event.item;
  if (needs_source_tracking(owned, stated)) {
    for (const Fact& fact : stated) add_sourced(owned.owner, name, fact);
    return recompute_cell(owned.owner, name);
  }
  const ItemId known = number_of(name, owned.item);
  if (owned.time < deleted_until(owned.owner.key, name, known, owned.time)) return false;
  const ItemId item = intern_item(name, known);
  const UserId user = acting_user(owned.owner);
  const bool changed = cells_.change_cell(user, item, [&](Facts& facts) {
    for (Fact& fact : stated) {
      fact.id = item;
      add_fact(facts, fact);
    }
  });
  if (changed) expiry_.schedule_user(user, owned.time);
  return changed;
}

void Interactions::delete_cell(const OwnedEvent& owned) {
  const auto& [event, owner, time, known] = owned;
  const ItemId item = number_of(event.item, known);
  // An account's own delete is final. A delete that came with only an alias can still move to another owner.
  const bool is_final = owner.source == kOwnSource && !owner.is_alias();
  if (!is_final || sourced_.get(owner.key).find(event.item) != nullptr) {
    if (is_final) {
      sourced_.edit(owner.key).take(event.item, [until = time](const SourcedFacts::Entry& entry) {
        return entry.source == kOwnSource && entry.fact.time <= until;
      });
    }
    add_sourced(owner, event.item, {time, 0, 0, kDeleteKind});
  } else if (time < deleted_until(owner.key, event.item, item, time)) {
    return;
  }
  const UserId user = acting_user(owner);
  if (item != kNoId) cells_.drop_from_cell(user, item, time);
  if (cells_.user(user).history.empty()) cells_.delta().emptied.push_back(user);
  if (!is_final) return;
  cells_.mark_deleted(user, event.item, time);
  expiry_.schedule_user(user, time);
  end_source_tracking_if_unneeded(owner, event.item);
}

void Interactions::drop_from_cell(UserId user, ItemId item, Time until) {
  cells_.drop_from_cell(user, item, until);
  const NameDigest key = cells_.digest(cells_.user(user).name);
  const std::string name(cells_.catalog().name(item));
  if (sourced_.get(key).find(name) != nullptr)
    sourced_.edit(key).take(name, [until](const SourcedFacts::Entry& entry) { return entry.fact.time <= until; });
}

bool Interactions::record_order(const OwnedEvent& owned) {
  const auto& [event, owner, time, known] = owned;
  if (!keeps_books_) return add_purchase(owner, {event.item, time, BasketLine::kNoOrder});
  PurchaseChanges changes = books_.record_statement(owned);
  if (event.action != Action::kInteract) return sync_purchases(owner, changes);
  // Events with equal times apply in order of arrival, so a purchase that is sent again after its delete counts again.
  if (changes.added.empty() && time == deleted_until(owner.key, event.item, number_of(event.item, known), time))
    changes.revised.push_back(event.item);
  if (changes.added.empty() && cells_.entry_of(owner.key).user != kNoId) acting_user(owner);
  return sync_purchases(owner, changes, time);
}

bool Interactions::sync_purchases(const Owner& owner, const PurchaseChanges& changes, Time just_recorded) {
  bool changed = false;
  for (const PurchaseChanges::Added& line : changes.added) changed |= add_purchase(owner, line);
  std::vector<std::string> revised = changes.revised;
  for (const std::string& item : sort_unique(revised)) changed |= recompute_cell(owner, item, just_recorded);
  return changed;
}

bool Interactions::add_purchase(const Owner& owner, const PurchaseChanges::Added& line) {
  const ItemId known = number_of(line.item);
  if (line.time < std::max(live_from(owner.key), deleted_until(owner.key, line.item, known, line.time))) return false;
  const ItemId item = intern_item(line.item, known);
  const UserId user = acting_user(owner);
  cells_.edit_baskets().add(user, {line.time, line.basket, item}, cells_.delta());
  expiry_.schedule_user(user, line.time);
  const Fact fact{line.time, item, 0, cells_.purchase_kind()};
  return cells_.change_cell(user, item, [&fact](Facts& facts) { add_fact(facts, fact); });
}

// Recomputes the cell from the ledger, and from its sourced facts if it has any.
bool Interactions::recompute_cell(const Owner& owner, const std::string& name, Time just_recorded) {
  const FactKind purchase = cells_.purchase_kind();
  const auto is_purchase = [purchase](const Fact& fact) { return fact.kind == purchase; };
  ItemId item = number_of(name);
  const Time from = live_from(owner.key), deleted = deleted_until(owner.key, name, item);
  const Facts old = cells_.facts_of(cells_.entry_of(owner.key).user, item);
  Facts facts = old;
  if (const SourcedFacts::Entries* entries = sourced_.get(owner.key).find(name))
    facts = SourcedFacts::fold(*entries, item, kNever);
  std::erase_if(facts, [&](const Fact& fact) {
    return is_purchase(fact) || fact.time < std::max(from, deleted) || !cells_.is_counted(fact.kind);
  });

  std::vector<BasketLine> lines;
  for (const Statement* line : books_.of(owner.key).ledger.unreturned_lines(name)) {
    const Fact fact{line->booking.placed_at, item, 0, purchase};
    const bool came_after_delete =
        fact.time > deleted ||
        (fact.time == deleted && (fact.time == just_recorded || std::ranges::count(old, fact) > 0));
    if (fact.time < from || !came_after_delete) continue;
    add_fact(facts, fact);
    lines.push_back({fact.time, line->basket()});
  }
  if (old.empty() && facts.empty()) return false;

  item = intern_item(name, item);
  const UserId user = acting_user(owner);
  for (Fact& fact : facts) fact.id = item;
  for (BasketLine& line : lines) line.item = item;
  for (const Fact& fact : facts) expiry_.schedule_user(user, fact.time);
  for (const BasketLine& line : lines) expiry_.schedule_user(user, line.time);
  if (!lines.empty() || std::ranges::any_of(old, is_purchase))
    cells_.edit_baskets().replace(user, item, std::move(lines), cells_.delta());
  return cells_.replace_facts(user, item, facts);
}

bool Interactions::needs_source_tracking(const OwnedEvent& owned, std::span<const Fact> stated) {
  const Owner& owner = owned.owner;
  if (owner.source != kOwnSource || sourced_.get(owner.key).find(owned.event.item) != nullptr) return true;
  if (!owner.is_alias()) return false;
  const Facts facts = cells_.facts_of(cells_.entry_of(owner.key).user, number_of(owned.event.item, owned.item));
  return std::ranges::any_of(stated, [&facts](const Fact& fact) {
    const auto is_older_or_newer = [&fact](const Fact& old) { return old.kind == fact.kind && old.time != fact.time; };
    return static_cast<std::size_t>(std::ranges::count_if(facts, is_older_or_newer)) >= most_facts_of(fact.kind);
  });
}

// Starts tracking the sources of a cell's facts. All the facts that it holds so far are the user's own.
void Interactions::begin_source_tracking(const Owner& owner, const std::string& item) {
  if (sourced_.get(owner.key).find(item) != nullptr) return;
  for (Fact fact : cells_.facts_of(cells_.entry_of(owner.key).user, number_of(item))) {
    if (fact.kind == cells_.purchase_kind()) continue;
    fact.id = 0;
    sourced_.edit(owner.key).add(item, {fact, kOwnSource});
    expiry_.schedule_sourced_facts(owner.key, fact.time);
  }
}

void Interactions::add_sourced(const Owner& owner, const std::string& item, const Fact& fact) {
  begin_source_tracking(owner, item);
  sourced_.edit(owner.key).add(item, {fact, owner.source});
  expiry_.schedule_sourced_facts(owner.key, fact.time);
}

void Interactions::end_source_tracking_if_unneeded(const Owner& owner, const std::string& item) {
  const SourcedFacts::Entries* entries = sourced_.get(owner.key).find(item);
  if (entries == nullptr) return;
  const auto is_own = [](const SourcedFacts::Entry& entry) { return entry.source == kOwnSource; };
  if (owner.is_alias() ? SourcedFacts::fold(*entries, 0, kNever).size() == entries->size()
                       : std::ranges::all_of(*entries, is_own))
    sourced_.edit(owner.key).take(item, is_own);
}

std::vector<std::string> Interactions::items_to_hand_over(const Handover& handover) {
  std::vector<std::string> items;
  const auto is_taken = [&handover](const SourcedFacts::Entry& entry) {
    return handover.takes(entry.source, entry.fact.time);
  };
  if (const SourcedFacts& sourced = sourced_.get(handover.from.key); sourced.newest >= handover.first) {
    for (const auto& [item, entries] : sourced.items) {
      if (std::ranges::any_of(entries, is_taken)) items.push_back(item);
    }
  }
  const UserId giver = cells_.entry_of(handover.from.key).user;
  if (handover.from.source != kOwnSource || giver == kNoId) return items;
  const History& history = cells_.user(giver).history;
  if (history.empty() || history.recent().back().time < handover.first) return items;
  for (const Fact& fact : history.all_facts()) {
    if (fact.kind != cells_.purchase_kind() && is_taken({fact})) items.emplace_back(cells_.catalog().name(fact.id));
  }
  return std::move(sort_unique(items));
}

void Interactions::hand_over(const Handover& handover) {
  const Owner &from = handover.from, &to = handover.to;
  const Time erased_until = to.name.empty() ? handover.last + 1 : cells_.entry_of(to.key).erased_until;
  for (const std::string& item : items_to_hand_over(handover)) {
    begin_source_tracking(from, item);
    const SourcedFacts::Entries taken = sourced_.edit(from.key).take(
        item, [&handover](const SourcedFacts::Entry& entry) { return handover.takes(entry.source, entry.fact.time); });
    for (const SourcedFacts::Entry& entry : taken) {
      if (entry.fact.time >= erased_until) add_sourced(to, item, entry.fact);
    }
    // Update the new owner first, so that the item is never left without a user.
    if (!to.name.empty()) recompute_cell(to, item);
    if (sourced_.get(from.key).find(item) == nullptr) {
      const UserId giver = cells_.entry_of(from.key).user;
      Facts left = cells_.facts_of(giver, number_of(item));
      if (std::erase_if(left, [this](const Fact& fact) { return fact.kind != cells_.purchase_kind(); }) > 0)
        cells_.replace_facts(acting_user(from), number_of(item), left);
    }
    recompute_cell(from, item);
    end_source_tracking_if_unneeded(from, item);
    if (!to.name.empty()) end_source_tracking_if_unneeded(to, item);
  }

  if (profiles_.hand_over(handover, erased_until)) {
    expiry_.schedule_profile(to.key, profiles_.of(to.key).context_time);
    if (const UserId taker = cells_.entry_of(to.key).user; taker != kNoId) cells_.delta().acting.push_back(taker);
  }
  PurchaseChanges of_giver, of_taker;
  if (!books_.hand_over(handover, of_giver, of_taker)) return;
  if (erased_until > handover.first) erase(to.key, erased_until - 1);
  if (!to.name.empty()) sync_purchases(to, of_taker);
  sync_purchases(from, of_giver);
  // Mark both users as acting, so that their lists are published again: their arm in an experiment may have changed.
  for (const NameDigest& party : {from.key, to.key}) {
    if (const UserId user = cells_.entry_of(party).user; user != kNoId) cells_.delta().acting.push_back(user);
  }
}

void Interactions::erase(const NameDigest& user, Time until) {
  const std::string name = books_.of(user).name;
  const PurchaseChanges changes = books_.erase(user, until);
  profiles_.erase(user, until);
  if (!sourced_.get(user).empty()) sourced_.edit(user).drop_until(until);
  if (const UserId number = cells_.entry_of(user).user; number != kNoId) {
    cells_.delta().acting.push_back(number);
    if (cells_.drop_until(number, until) > 0) cells_.delta().erased.push_back(number);
  }
  sync_purchases({user, name}, changes);
}

}  // namespace freshet
