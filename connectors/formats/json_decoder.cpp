#include "connectors/formats/json_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <set>

#include "connectors/formats/event_json.h"
#include "connectors/formats/extended_json.h"
#include "connectors/formats/json_members.h"
#include "connectors/formats/limits.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

std::vector<FilterCondition> conditions_of(const InputSettings& settings, Content content) {
  std::vector<FilterCondition> all;
  if (content == Content::kPairs) return all;
  for (const auto* each : {&settings.filter, &settings.cancelled, &settings.erasure})
    all.insert(all.end(), each->begin(), each->end());
  return all;
}

std::vector<WantedPath> paths_of_fields(const InputSettings& settings, const std::vector<FilterCondition>& conditions,
                                        Content content) {
  std::vector<WantedPath> wanted;
  for (std::uint8_t field = 0; field < kFieldCount; ++field) {
    std::vector<std::string> paths = settings.sources[field];
    for (std::size_t at = 0; field == kContextField && at < paths.size(); ++at)
      paths[at] = ContextSource(paths[at]).path;
    if (has_field(content, Field{field})) want_paths(paths, field, wanted);
  }
  want_conditions(conditions, wanted);
  want_paths(settings.records, JsonHit::kWrapper, wanted);
  if (!settings.is_change_stream()) {
    want_paths(settings.changed_at, JsonHit::kChangedAt, wanted);
  } else if (content == Content::kEvents) {
    want_paths({"id", "ID", "Id"}, JsonHit::kRowId, wanted);
  }
  return wanted;
}

std::array<bool, kFieldCount> fields_without_paths(const InputSettings& settings) {
  std::array<bool, kFieldCount> unset{};
  for (std::size_t field = 0; field < kFieldCount; ++field) unset[field] = settings.sources[field].empty();
  unset[kDateField] = unset[kDateField] && unset[kTimeField];
  return unset;
}

// The value in the slot that has the lowest rank below this one.
RawValue best_hit(const std::vector<JsonHit>& hits, std::uint8_t slot, int rank = INT_MAX) {
  RawValue best;
  for (const JsonHit& hit : hits) {
    if (hit.slot != slot || hit.rank >= rank) continue;
    best = hit.value;
    rank = hit.rank;
  }
  return best;
}

// The elements of an ignored record all show the same login.
bool repeats_login(const Event& event, const Event& before) {
  return event.action == Action::kIdentify && before.action == Action::kIdentify && event.alias == before.alias &&
         event.user == before.user && event.time == before.time;
}

// Whether the event of an updated row takes the place of what the row gave before, so that nothing needs deleting.
bool replaces(const Event& now, const Event& gone) {
  return now.user == gone.user &&
         (gone.line.empty() ? now.item == gone.item : now.line == gone.line && now.order == gone.order);
}

Rejection too_many_events() {
  return {RejectCause::kTooLarge, fmt::format("the record holds over {} events", kMaxEventsPerRecord)};
}

}  // namespace

JsonDecoder::Reading::Reading(const InputSettings& settings, const EventTypes& types, Content content)
    : conditions(conditions_of(settings, content)),
      first_of_cancelled(std::min(conditions.size(), settings.filter.size())),
      first_of_erasure(std::min(conditions.size(), settings.filter.size() + settings.cancelled.size())),
      scanner(paths_of_fields(settings, conditions, content), content, fields_without_paths(settings)),
      builder(settings, types, content) {
  for (const std::string& source : settings.sources[kContextField]) context.emplace_back(source);
  if (Envelope::is_needed(settings)) envelope.emplace(settings);
}

JsonDecoder::JsonDecoder(const InputSettings& settings, const EventTypes& types, Content content)
    : content_(content),
      configured_(settings, types, content),
      own_layout_({.missing = {}, .rating_scale = settings.rating_scale, .is_own_layout = true}, types, content) {}

bool JsonDecoder::wants_key(std::string_view json) const {
  return configured_.scanner.wants_key() && !has_own_layout(json);
}

// One event for each array element that holds an item, unless an earlier path found an item outside any array.
void JsonDecoder::find_event_scopes(Reading& reading, std::uint32_t root) {
  const JsonScanner& scanner = reading.scanner;
  const std::vector<JsonHit>& hits = reading.scanner.hits_around(root);
  const auto is_item = [&reading](const JsonHit& hit) {
    return hit.slot == kItemField && !reading.builder.is_placeholder(kItemField, hit.value.text);
  };
  const std::size_t before = scopes_.size();
  int best_outside = INT_MAX;
  for (const JsonHit& hit : hits) {
    if (hit.scope == root && is_item(hit) && hit.value.kind < RawValue::kList)
      best_outside = std::min<int>(best_outside, hit.rank);
  }
  for (const JsonHit& hit : hits) {
    if (hit.scope == root || !is_item(hit) || hit.rank > best_outside || !scanner.encloses(root, hit.scope)) continue;
    if (scopes_.size() == before || scopes_.back().scope != hit.scope)
      scopes_.push_back({hit.scope, false, static_cast<std::uint32_t>(scopes_.size() - before + 1)});
  }
  if (scopes_.size() == before) {
    scopes_.push_back({root});
  } else if (content_ == Content::kEvents) {
    find_refund_scopes(reading, hits, root, before);
  }
}

// An element with a type of its own may refund money without naming an item. Where an element around it lists items,
// it is only their payment.
void JsonDecoder::find_refund_scopes(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t root,
                                     std::size_t first) {
  const JsonScanner& scanner = reading.scanner;
  std::set<std::uint32_t> taken;
  for (const JsonHit& hit : hits) {
    if (hit.slot != kTypeField || hit.scope == root || !scanner.encloses(root, hit.scope)) continue;
    for (const std::size_t end = taken.empty() ? scopes_.size() : 0; first < end; ++first) {
      for (std::uint32_t scope = scopes_[first].scope; scope != root; scope = scanner.scope_around(scope))
        taken.insert(scope);
    }
    std::uint32_t scope = hit.scope;
    while (scope != root && !taken.contains(scope)) scope = scanner.scope_around(scope);
    if (scope != root) continue;
    scopes_.push_back({hit.scope, true});
    taken.insert(hit.scope);
  }
}

Filtered JsonDecoder::test_conditions(const Reading& reading, const std::vector<JsonHit>& hits) {
  Filtered filtered = Filtered::kPasses;
  raw_.cancelled = false;
  raw_.erases = reading.first_of_erasure < reading.conditions.size();
  for (std::size_t at = 0; at < reading.conditions.size(); ++at) {
    const FilterCondition& condition = reading.conditions[at];
    std::optional<std::string_view> tested;
    bool matched = false;
    for (const JsonHit& hit : hits) {
      if (hit.slot != JsonHit::kFirstCondition + at) continue;
      tested = hit.value.text;
      matched = matched || condition.matches(hit.value.text, reading.builder.settings().dates);
    }
    const bool holds = (tested ? matched : condition.matches("")) != condition.negated();
    if (at < reading.first_of_cancelled) {
      if (holds) continue;
      const bool spares_erasure = !tested || tested == best_hit(hits, kTypeField).text;
      filtered = std::max(filtered, spares_erasure ? Filtered::kPassesIfErasure : Filtered::kFails);
    } else if (at < reading.first_of_erasure) {
      raw_.cancelled = raw_.cancelled || holds;
    } else {
      raw_.erases = raw_.erases && holds;
    }
  }
  return raw_.erases ? Filtered::kPasses : filtered;
}

void JsonDecoder::gather_fields(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope) {
  constexpr int kContainerRank = 256;
  const JsonScanner& scanner = reading.scanner;
  raw_.clear();
  for (const JsonHit& hit : hits) {
    if (hit.slot >= kFieldCount) continue;
    if (reading.builder.is_placeholder(hit.slot, hit.value.text)) {
      if (hit.slot <= kItemField) raw_.placeholders[hit.slot] = hit.value;
      continue;
    }
    // Tags from the elements of an array, as in genres[*].name, make one list.
    const bool collected = hit.slot == kTagsField && !scanner.encloses(hit.scope, scope);
    const RawValue value = collected ? RawValue{RawValue::kList} : hit.value;
    // A plain value under a later name is of more use than an object under an earlier one.
    const bool misshapen = value.kind >= RawValue::kList && hit.slot != kTagsField && hit.slot != kAttributesField &&
                           hit.slot != kItemsField;
    const int rank = hit.rank + (misshapen ? kContainerRank : 0);
    RawValue& field = raw_.fields[hit.slot];
    if (!field.given() || rank < ranks_[hit.slot]) {
      field = value;
      ranks_[hit.slot] = rank;
      found_in_[hit.slot] = hit.scope;
    } else if (rank == ranks_[hit.slot] && field.text != value.text &&
               (field.kind != value.kind || value.kind < RawValue::kList)) {
      field = {RawValue::kConflict};
    }
  }
  if (raw_.fields[kTagsField].given()) gather_tags(reading, hits, scope);
  if (raw_.fields[kDiscountField].given()) gather_discounts(reading, hits, scope);
  if (raw_.fields[kContextField].given()) gather_context(reading, hits);
  // A price beside an array of items is that of them all, unless a setting says that it is a unit's.
  if (raw_.fields[kPriceField].given() && !raw_.fields[kValueField].given() &&
      !scanner.encloses(scope, found_in_[kPriceField]) && reading.builder.settings().sources[kPriceField].empty()) {
    std::swap(raw_.fields[kValueField], raw_.fields[kPriceField]);
    found_in_[kValueField] = found_in_[kPriceField];
  }
  raw_.shares_position = raw_.fields[kPositionField].given() && !scanner.encloses(scope, found_in_[kPositionField]);
  raw_.shares_value = raw_.fields[kValueField].given() && !scanner.encloses(scope, found_in_[kValueField]);
  if (reading.envelope) {
    raw_.row_id = best_hit(hits, JsonHit::kRowId, JsonHit::kEnvelopeRank);
  } else if (!reading.builder.settings().changed_at.empty()) {
    raw_.changed_at = best_hit(hits, JsonHit::kChangedAt);
  }
}

// A discount outside the element would be taken off every line, so it is not read. But a refund's payment has no lines
// beside it, and is reduced by what the refund around it says, such as the part that was for shipping.
void JsonDecoder::gather_discounts(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope) {
  const JsonScanner& scanner = reading.scanner;
  raw_.fields[kDiscountField] = {};
  for (const JsonHit& hit : hits) {
    if (hit.slot != kDiscountField) continue;
    if (raw_.only_if_refund ? !std::ranges::binary_search(scanner.roots(), hit.scope)
                            : hit.rank == ranks_[kDiscountField] && scanner.encloses(scope, hit.scope))
      raw_.discounts.push_back(hit.value);
  }
}

void JsonDecoder::gather_context(const Reading& reading, const std::vector<JsonHit>& hits) {
  for (std::size_t rank = 0; rank < std::max<std::size_t>(reading.context.size(), 1); ++rank) {
    const std::string_view name = reading.context.empty() ? std::string_view() : reading.context[rank].name;
    for (const JsonHit& hit : hits) {
      if (hit.slot == kContextField && hit.rank % JsonHit::kEnvelopeRank == static_cast<int>(rank))
        raw_.context.push_back({name, hit.value});
    }
  }
}

void JsonDecoder::gather_tags(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope) {
  const JsonScanner& scanner = reading.scanner;
  const bool from_all_paths =
      content_ == Content::kCatalogue && !reading.builder.settings().sources[kTagsField].empty();
  for (const JsonHit& hit : hits) {
    if ((hit.slot != JsonHit::kTagElement && hit.slot != kTagsField) ||
        (hit.rank != ranks_[kTagsField] && !from_all_paths) || reading.builder.is_placeholder(hit.slot, hit.value.text))
      continue;
    if (hit.slot == JsonHit::kTagElement || !scanner.encloses(hit.scope, scope) ||
        hit.value.kind == RawValue::kObject) {
      raw_.tags.push_back(hit.value);
    } else if (hit.value.kind != RawValue::kList) {
      raw_.tag_texts.push_back(hit.value);
    }
  }
}

void JsonDecoder::gather_members(const Reading& reading, std::string_view row) {
  raw_.members = json_members(row).value_or(std::vector<RawMember>());
  for (RawMember& member : raw_.members) {
    const std::optional<NameMeaning> meaning = common_meaning(member.name, content_);
    for (const Field field : {kItemField, kTitleField, kTagsField, kAvailableField, kEmbeddingField}) {
      const std::vector<std::string>& paths = reading.builder.settings().sources[field];
      const bool by_name = meaning && meaning->field == field &&
                           (meaning->rank == 0 || (raw_.fields[field].given() && meaning->rank == ranks_[field]));
      if (!member.field && (paths.empty() ? by_name : std::ranges::count(paths, member.name) > 0)) member.field = field;
    }
  }
  if (!raw_.fields[kItemField].given() && !fallback_id_.empty())
    raw_.fields[kItemField] = {RawValue::kText, fallback_id_};
}

void JsonDecoder::note_order_line(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope,
                                  std::vector<Event>& events) {
  const JsonScanner& scanner = reading.scanner;
  Event& event = events.back();
  const bool is_element = !std::ranges::binary_search(scanner.roots(), scope);
  const bool has_own_line = raw_.fields[kLineField].given() && scanner.encloses(scope, found_in_[kLineField]);
  if (is_element && !has_own_line && !event.line.empty()) event.line = joined_line(event.line, event.item);
  if (!is_order_line(event)) return;

  OrderLines::Line line{.event = events.size() - 1};
  const bool has_own_time = std::ranges::any_of(hits, [scope](const JsonHit& hit) {
    return hit.scope == scope && (hit.slot == kTimeField || hit.slot == kDateField);
  });
  if (is_element && !has_own_time) line.array = scanner.scope_around(scope);
  if (raw_.shares_value) line.shared_value = found_in_[kValueField];
  line.has_own_value = raw_.fields[kValueField].given() && !raw_.shares_value;
  if (is_element) {
    const std::optional<double> price = parse_amount_of_money(raw_.fields[kPriceField].text);
    if (price && std::abs(*price) <= kMaxAmount) line.price = std::abs(*price);
  }
  lines_.add(line);
}

// A call that links ids may name two, such as this device's and an earlier one.
void JsonDecoder::add_other_logins(Reading& reading, const std::vector<JsonHit>& hits, const RecordClock& clock,
                                   std::vector<Event>& events) {
  if (reading.builder.settings().sources[kAliasField].size() < 2 || !reading.builder.is_login(raw_)) return;
  const std::string_view first = raw_.fields[kAliasField].text;
  for (const JsonHit& hit : hits) {
    if (hit.slot != kAliasField || hit.value.text == first || reading.builder.is_placeholder(hit.slot, hit.value.text))
      continue;
    raw_.fields[kAliasField] = hit.value;
    reading.builder.add(raw_, clock, events);
    return;
  }
}

Verdict JsonDecoder::decode(std::string_view json, std::string_view key_json, const RecordClock& clock,
                            std::vector<Event>& events) {
  return decode_with(has_own_layout(json) ? own_layout_ : configured_, json, key_json, false, clock, events);
}

Verdict JsonDecoder::decode_tombstone(std::string_view key_json, const RecordClock& clock, std::vector<Event>& events) {
  return decode_with(configured_, key_json.starts_with('{') ? key_json : "{}", key_json, true, clock, events);
}

Verdict JsonDecoder::decode_with(Reading& reading, std::string_view json, std::string_view key_json, bool is_tombstone,
                                 const RecordClock& clock, std::vector<Event>& events) {
  raw_.deleted = false;
  if (json.size() > kMaxRecordBytes) return record_too_large();
  Change change;
  if (reading.envelope) {
    if (Verdict verdict = reading.envelope->open(json, change)) return verdict;
  }
  const std::size_t before = events.size();
  if (Verdict verdict = decode_row(reading, change, json, key_json, is_tombstone, clock, events)) return verdict;
  if (change.deleted || change.former_row.empty() || events.size() == before) return std::nullopt;
  // An update that gives a row another user or item also deletes the row that was. If that row cannot be read, it never
  // gave an event.
  const std::string former = change.row_before();
  std::vector<Event> deletes;
  decode_row(reading, {.row = former, .deleted = true, .time = change.time}, json, key_json, false, clock, deletes);
  raw_.deleted = false;
  std::erase_if(deletes, [&](const Event& gone) {
    return std::ranges::any_of(std::span(events).subspan(before),
                               [&](const Event& now) { return replaces(now, gone); });
  });
  events.insert(events.begin() + static_cast<std::ptrdiff_t>(before), deletes.begin(), deletes.end());
  return std::nullopt;
}

Verdict JsonDecoder::decode_row(Reading& reading, const Change& change, std::string_view json,
                                std::string_view key_json, bool is_tombstone, const RecordClock& clock,
                                std::vector<Event>& events) {
  raw_.deleted = change.deleted || is_tombstone;
  raw_.changed_at = change.time;
  raw_.key = reading.envelope ? key_json : std::string_view();
  std::string_view row = change.row.empty() ? json : change.row;
  std::string plain_row;
  if ((reading.envelope || content_ == Content::kCatalogue) && row.find("\"$") != std::string_view::npos)
    row = plain_row = plain_json(row);
  if (Verdict verdict =
          reading.scanner.scan(row, reading.scanner.wants_key() ? key_json : "", change.row.empty() ? "" : json))
    return verdict;
  scopes_.clear();
  for (const std::uint32_t root : reading.scanner.roots()) find_event_scopes(reading, root);
  if (scopes_.size() > kMaxEventsPerRecord) return too_many_events();
  // A deleted row may have nothing left but its key, so no filter can judge it.
  const bool is_judged = !is_tombstone && (!change.deleted || content_ != Content::kCatalogue);
  const std::size_t before = events.size();
  lines_.clear();
  for (const auto [scope, only_if_refund, place_in_array] : scopes_) {
    const std::vector<JsonHit>& hits = reading.scanner.hits_around(scope);
    const Filtered filtered = test_conditions(reading, hits);
    if (is_judged && filtered == Filtered::kFails) continue;
    raw_.only_if_refund = only_if_refund;
    gather_fields(reading, hits, scope);
    if (is_judged && filtered == Filtered::kPassesIfErasure && !reading.builder.is_erasure(raw_)) continue;
    raw_.place_in_array = place_in_array;
    if (content_ == Content::kCatalogue) gather_members(reading, row);
    const std::size_t index = events.size();
    if (Verdict verdict = reading.builder.add(raw_, clock, events)) {
      events.resize(before);
      return verdict;
    }
    if (events.size() - before > kMaxEventsPerRecord) {
      events.resize(before);
      return too_many_events();
    }
    if (index == events.size()) continue;
    if (index > before && repeats_login(events[index], events[index - 1])) {
      events.pop_back();
    } else if (events[index].action == Action::kIdentify) {
      add_other_logins(reading, hits, clock, events);
    } else if (is_order_line(events[index]) || !events[index].line.empty()) {
      note_order_line(reading, hits, scope, events);
    }
  }
  lines_.settle(events);
  return std::nullopt;
}

}  // namespace freshet
