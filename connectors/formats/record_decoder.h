#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "connectors/formats/input_settings.h"
#include "connectors/formats/misreadings.h"
#include "connectors/formats/rejection.h"
#include "engine/events/event.h"
#include "engine/events/event_types.h"

namespace freshet {

struct InputRecord {
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::optional<Time> timestamp;
};

struct Decoded {
  enum Outcome {
    kAccepted,  // With no event, if the filter left the record out.
    kRejected,
    // The schema registry has not answered: pass the same record again later. It is asked about once a second, for at
    // most two seconds. The message is empty unless an attempt has failed.
    kTryLater,
  };

  Outcome outcome = kAccepted;
  Rejection rejection;  // For kTryLater, only its message is set.
};

// Turns Kafka records into events: JSON, or Avro, Protobuf and JSON in the Confluent wire format. For one thread.
class RecordDecoder {
 public:
  // Keeps copies of both. Throws UsageError for settings that cannot work.
  RecordDecoder(const InputSettings& settings, const EventTypes& types);
  ~RecordDecoder();

  // Appends all of the record's events or none. No record makes it throw.
  Decoded decode(const InputRecord& record, Time now, std::vector<Event>& events);
  // As MisreadingWatch::news.
  std::vector<Misreading> new_misreadings(bool at_end);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
