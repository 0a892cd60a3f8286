#include "connectors/formats/json_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <span>
#include <tuple>

#include "connectors/formats/event_json.h"
#include "connectors/formats/json_members.h"
#include "connectors/formats/limits.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

bool passes_json_filter(const std::vector<JsonHit>& hits, const std::vector<FilterCondition>& filter, DateStyle dates) {
  for (std::size_t at = 0; at < filter.size(); ++at) {
    bool present = false, matched = false;
    for (const JsonHit& hit : hits) {
      if (hit.slot != JsonHit::kFirstCondition + at) continue;
      present = true;
      matched = matched || filter[at].matches(hit.value.text, dates);
    }
    if ((present ? matched : filter[at].matches("")) == filter[at].negated()) return false;
  }
  return true;
}

std::vector<WantedPath> paths_of_fields(const InputSettings& settings, const std::vector<FilterCondition>& filter,
                                        Content content) {
  std::vector<WantedPath> wanted;
  for (std::uint8_t field = 0; field < kFieldCount; ++field) {
    if (has_field(content, Field{field})) want_paths(settings.sources[field], field, wanted);
  }
  want_conditions(filter, wanted);
  return wanted;
}

std::array<bool, kFieldCount> fields_without_paths(const InputSettings& settings) {
  std::array<bool, kFieldCount> unset{};
  for (std::size_t field = 0; field < kFieldCount; ++field) unset[field] = settings.sources[field].empty();
  unset[kDateField] = unset[kDateField] && unset[kTimeField];
  return unset;
}

float units_of(const Event& line) { return line.quantity > 0 ? line.quantity : 1; }

std::optional<double> price_of_line(const RawEvent& raw, const Event& line) {
  const std::optional<double> price = parse_amount_of_money(raw.fields[kPriceField].text);
  if (!price || *price < 0 || *price > kMaxAmount) return std::nullopt;
  return *price * units_of(line);
}

// An element with a time of its own is an event, and may be a duplicate.
bool is_order_line(const JsonScanner& scanner, const std::vector<JsonHit>& hits, std::uint32_t scope) {
  return !std::ranges::binary_search(scanner.roots(), scope) && std::ranges::none_of(hits, [scope](const JsonHit& hit) {
    return hit.scope == scope && (hit.slot == kTimeField || hit.slot == kDateField);
  });
}

// Such as two sizes of one product. The engine would take the later for a correction of the earlier.
void join_lines_of_one_item(const std::vector<std::pair<std::uint32_t, std::size_t>>& lines,
                            std::vector<Event>& events) {
  if (lines.size() < 2) return;
  std::map<std::tuple<std::uint32_t, std::string, std::string, std::string>, Event*> latest;
  for (const auto& [order, index] : lines) {
    Event& line = events[index];
    Event* earlier = std::exchange(latest[{order, line.user, line.item, line.order}], &line);
    if (earlier == nullptr) continue;
    line.quantity = std::min(units_of(line) + units_of(*earlier), static_cast<float>(kMaxAmount));
    line.value = std::min(line.value + earlier->value, kMostMoney);
    earlier->item.clear();
  }
  const auto is_joined = [](const Event& event) { return event.action == Action::kInteract && event.item.empty(); };
  events.erase(std::remove_if(events.begin() + static_cast<std::ptrdiff_t>(lines[0].second), events.end(), is_joined),
               events.end());
}

}  // namespace

JsonDecoder::Reading::Reading(const InputSettings& settings, const EventTypes& types, Content content)
    : filter(content == Content::kPairs ? std::vector<FilterCondition>() : settings.filter),
      scanner(paths_of_fields(settings, filter, content), content, fields_without_paths(settings)),
      builder(settings, types, content) {
  if (Envelope::is_needed(settings)) envelope.emplace(settings);
}

JsonDecoder::JsonDecoder(const InputSettings& settings, const EventTypes& types, Content content)
    : content_(content),
      configured_(settings, types, content),
      own_layout_({.missing = {}, .rating_scale = settings.rating_scale}, types, content) {}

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
    if (scopes_.size() == before || scopes_.back() != hit.scope) scopes_.push_back(hit.scope);
  }
  if (scopes_.size() == before) scopes_.push_back(root);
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
    const bool misshapen = value.kind >= RawValue::kList && hit.slot != kTagsField && hit.slot != kAttributesField;
    const int rank = hit.rank + (misshapen ? kContainerRank : 0);
    RawValue& field = raw_.fields[hit.slot];
    if (!field.given() || rank < ranks_[hit.slot]) {
      field = value;
      ranks_[hit.slot] = rank;
      if (hit.slot == kValueField) value_scope_ = hit.scope;
    } else if (rank == ranks_[hit.slot] && field.text != value.text &&
               (field.kind != value.kind || value.kind < RawValue::kList)) {
      field = {RawValue::kConflict};
    }
  }
  if (raw_.fields[kTagsField].given()) gather_tags(reading, hits, scope);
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
    for (const Field field : {kItemField, kTitleField, kTagsField, kAvailableField}) {
      const std::vector<std::string>& paths = reading.builder.settings().sources[field];
      const bool by_name = meaning && meaning->field == field &&
                           (meaning->rank == 0 || (raw_.fields[field].given() && meaning->rank == ranks_[field]));
      if (!member.field && (paths.empty() ? by_name : std::ranges::count(paths, member.name) > 0)) member.field = field;
    }
  }
  if (!raw_.fields[kItemField].given() && !fallback_id_.empty())
    raw_.fields[kItemField] = {RawValue::kText, fallback_id_};
}

// By the lines' prices if all have one, and else evenly. The parts add up exactly.
void JsonDecoder::split_shared_values(std::vector<Event>& events) const {
  for (auto first = sharers_.begin(), end = first; first != sharers_.end(); first = end) {
    end = std::find_if(first, sharers_.end(), [first](const Sharer& other) { return other.scope != first->scope; });
    const std::span lines(first, end);
    const Money total = events[first->event].value, count = std::ssize(lines);
    long double all = 0, so_far = 0;
    for (const Sharer& line : lines) all += line.price.value_or(0);
    if (all == 0 || std::ranges::any_of(lines, [](const Sharer& line) { return !line.price; })) {
      for (Money at = 0; const Sharer& line : lines)
        events[line.event].value = total / count + (at++ < total % count ? 1 : 0);
      continue;
    }
    for (Money given = 0; const Sharer& line : lines) {
      so_far += line.price.value_or(0);
      given += events[line.event].value = std::llround(so_far / all * total) - given;
    }
  }
}

Verdict JsonDecoder::decode(std::string_view json, std::string_view key_json, const RecordClock& clock,
                            std::vector<Event>& events) {
  if (json.size() > kMaxRecordBytes) return record_too_large();
  Reading& reading = has_own_layout(json) ? own_layout_ : configured_;
  Change change;
  if (reading.envelope) {
    if (Verdict verdict = reading.envelope->open(json, change)) return verdict;
  }
  const std::string_view row = change.row.empty() ? json : change.row;
  if (Verdict verdict = reading.scanner.scan(row, key_json, change.row.empty() ? "" : json)) return verdict;
  raw_.deleted = change.deleted;
  raw_.changed_at = change.time;
  scopes_.clear();
  for (const std::uint32_t root : reading.scanner.roots()) find_event_scopes(reading, root);
  if (scopes_.size() > kMaxEventsPerRecord) {
    return Rejection{RejectCause::kTooLarge, fmt::format("the record holds over {} events", kMaxEventsPerRecord)};
  }
  const std::size_t before = events.size();
  sharers_.clear();
  lines_.clear();
  for (const std::uint32_t scope : scopes_) {
    // A deleted row may have nothing left but its key, so no filter can judge it.
    const bool is_judged = !change.deleted || content_ != Content::kCatalogue;
    const std::vector<JsonHit>& hits = reading.scanner.hits_around(scope);
    if (is_judged && !passes_json_filter(hits, reading.filter, reading.builder.settings().dates)) continue;
    gather_fields(reading, hits, scope);
    if (content_ == Content::kCatalogue) gather_members(reading, row);
    const std::size_t index = events.size();
    if (Verdict verdict = reading.builder.add(raw_, clock, events)) {
      events.resize(before);
      return verdict;
    }
    if (index == events.size()) continue;
    if (events[index].value > 0 && raw_.fields[kValueField].given())
      sharers_.push_back({value_scope_, index, price_of_line(raw_, events[index])});
    if (events[index].type == "purchase" && is_order_line(reading.scanner, hits, scope))
      lines_.emplace_back(reading.scanner.scope_around(scope), index);
    // The elements of an ignored record all show the same login.
    if (index > before && events[index].action == Action::kIdentify && events[index - 1].action == Action::kIdentify &&
        events[index].alias == events[index - 1].alias && events[index].user == events[index - 1].user &&
        events[index].time == events[index - 1].time)
      events.pop_back();
  }
  split_shared_values(events);
  join_lines_of_one_item(lines_, events);
  return std::nullopt;
}

}  // namespace freshet
