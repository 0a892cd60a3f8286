#include "connectors/formats/json_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "connectors/formats/event_json.h"
#include "connectors/formats/limits.h"

namespace freshet {
namespace {

bool scopes_related(const JsonScanner& scanner, std::uint32_t one, std::uint32_t other) {
  return one == other || scanner.encloses(one, other) || scanner.encloses(other, one);
}

bool passes_json_filter(const JsonScanner& scanner, const std::vector<FilterCondition>& filter, std::uint32_t scope) {
  for (std::size_t at = 0; at < filter.size(); ++at) {
    bool present = false, listed = false;
    for (const JsonHit& hit : scanner.hits()) {
      if (hit.slot != JsonHit::kFirstCondition + at || !scopes_related(scanner, hit.scope, scope)) continue;
      present = true;
      listed = listed || (!hit.value.text.empty() && filter[at].lists(hit.value.text));
    }
    if ((present ? listed : filter[at].lists("")) == filter[at].negated) return false;
  }
  return true;
}

}  // namespace

JsonDecoder::Reading::Reading(const InputSettings& settings, const EventTypes& types, Content content)
    : scanner(settings, content), builder(settings, types, content) {
  if (content == Content::kEvents) filter = settings.filter;
}

JsonDecoder::JsonDecoder(const InputSettings& settings, const EventTypes& types, Content content)
    : configured_(settings, types, content), own_layout_({.rating_scale = settings.rating_scale}, types, content) {}

bool JsonDecoder::wants_key(std::string_view json) const {
  return configured_.scanner.wants_key() && !has_own_layout(json);
}

// One event for each array element that holds an item, unless an earlier path found an item outside any array.
void JsonDecoder::find_event_scopes(const JsonScanner& scanner, std::uint32_t root) {
  const std::size_t before = scopes_.size();
  int best_outside = INT_MAX;
  for (const JsonHit& hit : scanner.hits()) {
    if (hit.slot == kItemField && hit.scope == root && hit.value.kind < RawValue::kList)
      best_outside = std::min<int>(best_outside, hit.rank);
  }
  for (const JsonHit& hit : scanner.hits()) {
    if (hit.slot != kItemField || hit.scope == root || hit.rank > best_outside || !scanner.encloses(root, hit.scope))
      continue;
    if (scopes_.size() == before || scopes_.back() != hit.scope) scopes_.push_back(hit.scope);
  }
  if (scopes_.size() == before) scopes_.push_back(root);
}

void JsonDecoder::gather_fields(const JsonScanner& scanner, std::uint32_t scope) {
  constexpr int kContainerRank = 256;
  std::array<int, kFieldCount> ranks{};
  raw_.fields = {};
  raw_.tags.clear();
  for (const JsonHit& hit : scanner.hits()) {
    if (hit.slot >= kFieldCount || !scopes_related(scanner, hit.scope, scope)) continue;
    // Tags from the elements of an array, as in genres[*].name, make one list.
    const bool collected = hit.slot == kTagsField && !scanner.encloses(hit.scope, scope);
    const RawValue value = collected ? RawValue{RawValue::kList} : hit.value;
    // A plain value under a later name is of more use than an object under an earlier one.
    const int rank = hit.rank + (value.kind >= RawValue::kList && hit.slot != kTagsField ? kContainerRank : 0);
    RawValue& field = raw_.fields[hit.slot];
    if (!field.given() || rank < ranks[hit.slot]) {
      field = value;
      ranks[hit.slot] = rank;
    } else if (rank == ranks[hit.slot] && field.text != value.text) {
      field = {RawValue::kConflict};
    }
  }
  if (raw_.fields[kTagsField].kind != RawValue::kList) return;
  for (const JsonHit& hit : scanner.hits()) {
    const bool element =
        hit.slot == JsonHit::kTagElement || (hit.slot == kTagsField && !scanner.encloses(hit.scope, scope));
    if (element && hit.rank == ranks[kTagsField] && scopes_related(scanner, hit.scope, scope))
      raw_.tags.push_back(hit.value);
  }
}

Verdict JsonDecoder::decode(std::string_view json, std::string_view key_json, const RecordClock& clock,
                            std::vector<Event>& events) {
  if (json.size() > kMaxRecordBytes) return record_too_large();
  Reading& reading = has_own_layout(json) ? own_layout_ : configured_;
  if (Verdict verdict = reading.scanner.scan(json, key_json)) return verdict;
  scopes_.clear();
  for (const std::uint32_t root : reading.scanner.roots()) find_event_scopes(reading.scanner, root);
  if (scopes_.size() > kMaxEventsPerRecord) {
    return Rejection{RejectCause::kTooLarge, fmt::format("the record holds over {} events", kMaxEventsPerRecord)};
  }
  const std::size_t before = events.size();
  for (const std::uint32_t scope : scopes_) {
    if (!passes_json_filter(reading.scanner, reading.filter, scope)) continue;
    gather_fields(reading.scanner, scope);
    if (Verdict verdict = reading.builder.add(raw_, clock, events)) {
      events.resize(before);
      return verdict;
    }
  }
  return std::nullopt;
}

}  // namespace freshet
