#include "connectors/formats/record_decoder.h"

#include "connectors/formats/json_decoder.h"

namespace freshet {

struct RecordDecoder::Parts {
  Parts(const InputSettings& settings, const EventTypes& types) : json(settings, types, Content::kEvents) {}

  JsonDecoder json;
};

RecordDecoder::RecordDecoder(const InputSettings& settings, const EventTypes& types)
    : parts_(std::make_unique<Parts>(settings, types)) {}
RecordDecoder::~RecordDecoder() = default;

Decoded RecordDecoder::decode(const InputRecord& record, Time now, std::vector<Event>& events) {
  if (!record.value) return {Decoded::kRejected, {RejectCause::kEmpty, "the record has a null value"}};
  if (Verdict verdict = parts_->json.decode(*record.value, "", {now, record.timestamp}, events)) {
    return {Decoded::kRejected, std::move(*verdict)};
  }
  return {};
}

}  // namespace freshet
