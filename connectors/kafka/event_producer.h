#pragma once

#include <memory>

#include "connectors/formats/input_settings.h"
#include "connectors/kafka/kafka_settings.h"
#include "engine/events/event.h"

namespace freshet {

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
