#include "connectors/formats/record_decoder.h"

#include "connectors/formats/json_decoder.h"
#include "connectors/formats/wire_format.h"

namespace freshet {

struct RecordDecoder::Parts {
  Parts(const InputSettings& settings, const EventTypes& types)
      : wire(settings.registry), json(settings, types, Content::kEvents), has_deletes(!settings.deleted.empty()) {}

  WireFormat wire;
  JsonDecoder json;
  bool has_deletes;
};

RecordDecoder::RecordDecoder(const InputSettings& settings, const EventTypes& types)
    : parts_(std::make_unique<Parts>(settings, types)) {}
RecordDecoder::~RecordDecoder() = default;

Decoded RecordDecoder::decode(const InputRecord& record, Time now, std::vector<Event>& events) {
  // In a change stream, a tombstone follows the deleted row.
  if (!record.value && parts_->has_deletes) return {};
  if (!record.value) return {Decoded::kRejected, {RejectCause::kEmpty, "the record has a null value"}};
  if (record.value->empty()) return {Decoded::kRejected, {RejectCause::kEmpty, "the record is empty"}};
  std::string_view json, key_json;
  Decoded result = parts_->wire.value_to_json(*record.value, json);
  if (result.outcome == Decoded::kAccepted && record.key && parts_->json.wants_key(json)) {
    result = parts_->wire.key_to_json(*record.key, key_json);
  }
  if (result.outcome != Decoded::kAccepted) return result;
  if (Verdict verdict = parts_->json.decode(json, key_json, {now, record.timestamp}, events)) {
    return {Decoded::kRejected, std::move(*verdict)};
  }
  parts_->json.watch().note_record(json);
  return result;
}

std::vector<Misreading> RecordDecoder::new_misreadings(bool at_end) { return parts_->json.watch().news(at_end); }

}  // namespace freshet
