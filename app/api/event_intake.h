#pragma once

#include <memory>

#include "app/settings/settings.h"
#include "connectors/http/message.h"

namespace freshet {

// Checks posted events as the service would, and writes them to the first input topic, on a thread of its own. Requests
// that wait together share one trip to Kafka.
class EventIntake {
 public:
  // Touches no network until there is something to write.
  EventIntake(KafkaAccess access, const Settings& settings);
  // Refuses what Kafka has not acknowledged.
  ~EventIntake();

  // From any thread. The body is one JSON record. Throws HttpRefusal if too much waits already.
  void submit(std::string body, HttpReply reply);

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace freshet
