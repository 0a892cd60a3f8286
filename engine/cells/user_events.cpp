#include "engine/cells/user_events.h"

#include <set>

namespace freshet {

Event event_of_fact(const Fact& fact, std::string item, const CellStore& cells) {
  return {.action = fact.kind == kDeleteKind ? Action::kDeleteCell : Action::kInteract,
          .item = std::move(item),
          .type = fact.kind <= kRatingKind ? "" : cells.kind_name(fact.kind),
          .rating = fact.rated() ? std::optional<Hundredths>(+fact.value) : std::nullopt,
          .time = fact.time,
          .engagement = fact.engagement == 0 ? std::nullopt : std::optional(engagement_share(fact.engagement))};
}

std::vector<Event> stored_events_of(const std::string& user, const CellStore& cells, const SourcedFactsTable& sourced,
                                    const Books& books, const Logins& logins, const Profiles& profiles) {
  std::vector<Event> events;
  const auto add = [&](std::string_view item, const Fact& fact) {
    events.push_back(event_of_fact(fact, std::string(item), cells));
  };
  const NameDigest key = cells.digest(user);
  const UserId number = cells.peek_user_id(user);
  SourcedFacts sourced_scratch;
  const SourcedFacts& with_sources = sourced.peek(key, sourced_scratch);
  for (const auto& [item, entries] : with_sources.items) {
    for (const SourcedFacts::Entry& entry : entries) add(item, entry.fact);
  }
  User scratch;
  for (const Fact& fact : number == kNoId ? Facts() : cells.peek_user(number, scratch).history.all_facts()) {
    const std::string_view item = cells.catalog().name(fact.id);
    if (fact.kind != cells.purchase_kind() && with_sources.find(item) == nullptr) add(item, fact);
  }
  books.export_events(key, events);

  // The books keep events that a delete covers. Export the delete too, or a replay of the export would bring them back.
  std::map<std::string, Time> oldest;
  std::set<std::pair<std::string, Time>> deletes;
  for (const Event& event : events) {
    if (event.action == Action::kDeleteCell) deletes.emplace(event.item, *event.time);
    if (event.action != Action::kInteract) continue;
    Time& time = oldest.try_emplace(event.item, *event.time).first->second;
    time = std::min(time, *event.time);
  }
  for (const auto& [item, time] : oldest) {
    const Time deleted = cells.peek_marked_until(number, item);
    if (deleted > time && !deletes.contains({item, deleted})) add(item, {deleted, 0, 0, kDeleteKind});
  }

  logins.export_events(key, events);
  profiles.export_events(key, events);
  for (Event& event : events) event.user = user;
  std::ranges::stable_sort(events, {}, &Event::time);
  return events;
}

}  // namespace freshet
