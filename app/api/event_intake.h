#pragma once

#include <memory>

#include "app/settings/settings.h"
#include "connectors/http/message.h"

namespace freshet {

// Validates posted events as the service would, and writes them to the first input topic, on its own thread. Requests
// that are waiting at the same time share one round trip to Kafka.
class EventIntake {
 public:
  // Does not connect to Kafka until there is something to write.
  EventIntake(KafkaAccess access, const Settings& settings);
  // Answers with an error every request that Kafka has not yet acknowledged.
  ~EventIntake();

  // Any thread may call this. The body is one JSON record. Throws HttpRefusal if the queue is full.
  void submit(std::string body, HttpReply reply);

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace freshet
