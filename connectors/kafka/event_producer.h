#pragma once

#include <memory>

#include "connectors/formats/input_settings.h"
#include "connectors/kafka/kafka_settings.h"
#include "engine/events/event.h"

namespace freshet {

// Prepares the event with this `number` in a log for sending, so that it has the effect that it would have in a replay.
// If it has no time it gets `newest`, the newest so far, which this updates. Before there is one, the event is left to
// its record's timestamp.
void fill_in_time(Event& event, std::uint64_t number, std::optional<Time>& newest);

// Sends events to the first input topic, which it creates if need be, keyed as `key_of` says. It gives up
// with a FatalError when Kafka stays away. One thread at a time may use it.
class EventProducer {
 public:
  // The records are ones that an engine with the same input settings reads back.
  EventProducer(const KafkaAccess& access, const InputSettings& input, const SettingValues& topic_config = {});
  // Drops what is not yet acknowledged.
  ~EventProducer();

  // Blocks only while the buffer is full.
  void send(const Event& event);
  void send(std::string_view key, std::optional<std::string_view> value);
  void flush();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
