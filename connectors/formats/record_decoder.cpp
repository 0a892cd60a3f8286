#include "connectors/formats/record_decoder.h"

#include <set>
#include <string>

#include "connectors/formats/json_decoder.h"
#include "connectors/formats/wire_format.h"

namespace freshet {
namespace {

// A tombstone follows its deleted row at once, so only about one for each partition is ever awaited.
constexpr std::size_t kMostAwaitedTombstones = 4096, kMostAwaitedKeyBytes = 1024;

}  // namespace

struct RecordDecoder::Parts {
  Parts(const InputSettings& settings, const EventTypes& types)
      : wire(settings.registry), json(settings, types, Content::kEvents), has_deletes(!settings.deleted.empty()) {}

  Decoded decode_tombstone(const InputRecord& record, Time now, std::vector<Event>& events);

  WireFormat wire;
  JsonDecoder json;
  bool has_deletes;
  // The keys of deleted rows whose tombstones may be still to come.
  std::set<std::string> deleted_keys;
};

// After a deleted row it says nothing new, and its time, which is later, would take back a row that was inserted again.
// A flattened stream has only the tombstone.
Decoded RecordDecoder::Parts::decode_tombstone(const InputRecord& record, Time now, std::vector<Event>& events) {
  if (!record.key || deleted_keys.erase(std::string(record.key->substr(0, kMostAwaitedKeyBytes))) > 0) return {};
  std::string_view key_json;
  if (Decoded result = wire.key_to_json(*record.key, key_json); result.outcome != Decoded::kAccepted) return result;
  Verdict verdict = json.decode_tombstone(key_json, {now, record.timestamp}, events);
  if (!verdict) return {};
  if (verdict->cause == RejectCause::kMissingField) {
    verdict->message =
        "a row was deleted, but only its tombstone came, whose key does not hold the user and the item; have the "
        "connector send deleted rows, as with Debezium's delete.tombstone.handling.mode=rewrite";
  }
  return {Decoded::kRejected, std::move(*verdict)};
}

RecordDecoder::RecordDecoder(const InputSettings& settings, const EventTypes& types)
    : parts_(std::make_unique<Parts>(settings, types)) {}
RecordDecoder::~RecordDecoder() = default;

Decoded RecordDecoder::decode(const InputRecord& record, Time now, std::vector<Event>& events) {
  if (!record.value && parts_->has_deletes) return parts_->decode_tombstone(record, now, events);
  if (!record.value) return {Decoded::kRejected, {RejectCause::kEmpty, "the record has a null value"}};
  if (record.value->empty()) return {Decoded::kRejected, {RejectCause::kEmpty, "the record is empty"}};
  std::string_view json, key_json;
  Decoded result = parts_->wire.value_to_json(*record.value, json);
  if (result.outcome != Decoded::kAccepted) return result;
  const bool needs_key = parts_->json.wants_key(json);
  if (record.key && (needs_key || parts_->json.is_change_stream())) {
    Decoded of_key = parts_->wire.key_to_json(*record.key, key_json);
    if (of_key.outcome == Decoded::kTryLater || (of_key.outcome == Decoded::kRejected && needs_key)) return of_key;
    if (of_key.outcome == Decoded::kRejected) key_json = {};
  }
  Verdict verdict = parts_->json.decode(json, key_json, {now, record.timestamp}, events);
  if (record.key && parts_->has_deletes && (parts_->json.was_deletion() || !parts_->deleted_keys.empty())) {
    if (parts_->deleted_keys.size() == kMostAwaitedTombstones) parts_->deleted_keys.clear();
    const std::string key(record.key->substr(0, kMostAwaitedKeyBytes));
    parts_->deleted_keys.erase(key);
    if (parts_->json.was_deletion()) parts_->deleted_keys.insert(key);
  }
  if (verdict) return {Decoded::kRejected, std::move(*verdict)};
  parts_->json.watch().note_record(json);
  return result;
}

std::vector<Misreading> RecordDecoder::new_misreadings(bool at_end) { return parts_->json.watch().news(at_end); }

}  // namespace freshet
