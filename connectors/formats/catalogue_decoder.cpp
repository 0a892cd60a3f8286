#include "connectors/formats/catalogue_decoder.h"

#include <fmt/format.h>

#include "connectors/formats/extended_json.h"
#include "connectors/formats/json_decoder.h"
#include "connectors/formats/json_members.h"
#include "connectors/formats/json_text.h"
#include "connectors/formats/wire_format.h"

namespace freshet {
namespace {

// Empty if the key is a struct in which no field is the item's id.
std::string item_of_key(std::string_view key_json, const std::vector<std::string>& paths) {
  const std::optional<std::vector<RawMember>> key = json_members(fmt::format("[{}]", key_json));
  if (!key || key->size() != 1) return "";
  if (key->front().kind < RawValue::kList) return key->front().text;
  std::vector<RawMember> fields = json_members(key->front().text).value_or(std::vector<RawMember>());
  // Connect's schema wrapper.
  if (fields.size() == 2 && fields[0].name == "schema" && fields[1].name == "payload") {
    if (fields[1].kind < RawValue::kList) return fields[1].text;
    fields = json_members(fields[1].text).value_or(std::vector<RawMember>());
  }
  for (const RawMember& field : fields) {
    const auto names_it = [&field](const std::string& path) { return split_path(path).back() == field.name; };
    const std::optional<NameMeaning> meaning = common_meaning(field.name, Content::kCatalogue);
    const bool is_id = paths.empty() ? fields.size() == 1 || (meaning && meaning->field == kItemField)
                                     : std::ranges::any_of(paths, names_it);
    if (is_id && field.kind < RawValue::kList) return plain_id(field.text);
  }
  return "";
}

}  // namespace

struct CatalogueDecoder::Parts {
  explicit Parts(const InputSettings& given)
      : settings(given),
        wire(given.registry, ZeroNumbers::kPresent),
        rows(given, {}, Content::kCatalogue),
        tombstones({.missing = {}, .whole_ids = given.whole_ids}, {}, Content::kCatalogue) {}

  InputSettings settings;
  WireFormat wire;
  JsonDecoder rows, tombstones;
};

CatalogueDecoder::CatalogueDecoder(const InputSettings& settings) : parts_(std::make_unique<Parts>(settings)) {}
CatalogueDecoder::~CatalogueDecoder() = default;

const CatalogueColumns& CatalogueDecoder::columns() const { return parts_->rows.catalogue_columns(); }

Decoded CatalogueDecoder::decode(const InputRecord& record, Time now, std::vector<Event>& events) {
  Parts& parts = *parts_;
  const bool is_tombstone = !record.value || record.value->empty();
  std::string_view json, key_json;
  if (!is_tombstone) {
    if (Decoded value = parts.wire.value_to_json(*record.value, json); value.outcome != Decoded::kAccepted)
      return value;
  }
  if (record.key) {
    // A row that has its own id needs no key.
    Decoded key = parts.wire.key_to_json(*record.key, key_json);
    if (key.outcome == Decoded::kTryLater || (key.outcome == Decoded::kRejected && is_tombstone)) return key;
    if (key.outcome == Decoded::kRejected) key_json = {};
  }
  const std::string id = item_of_key(key_json, parts.settings.sources[kItemField]);
  const RecordClock clock{now, record.timestamp};
  const std::size_t before = events.size();
  Verdict verdict;
  if (!is_tombstone) {
    parts.rows.set_fallback_id(id);
    verdict = parts.rows.decode(json, parts.rows.wants_key(json) ? key_json : "", clock, events);
  } else if (!id.empty()) {
    verdict = parts.tombstones.decode(json_of_field("item", id), "", clock, events);
  } else if (parts.settings.deleted.empty()) {
    // In a change stream, the deleted row came just before.
    verdict = Rejection{RejectCause::kMissingField, "the key of a tombstone does not hold the item's id; see items.id"};
  }
  if (verdict) return {Decoded::kRejected, std::move(*verdict)};
  for (std::size_t at = before; at < events.size(); ++at) {
    auto details = std::make_shared<ItemDetails>(*events[at].details);
    details->available = details->available.value_or(!is_tombstone);
    details->source = ItemSource::kTopic;
    events[at].details = std::move(details);
  }
  return {};
}

}  // namespace freshet
