#pragma once

#include <memory>

#include "app/service/service_loop.h"

namespace boost::asio {
class io_context;
}

namespace freshet {

// Gives a ServiceLoop what a simulation would fake: Kafka, the system's clock, waiting, and a cluster to be a member
// of.
class KafkaService {
 public:
  // Touches no network. `state_path` tells this state from any other that might write the same topic; it is empty for
  // a scratch state. The context must outlive the service.
  KafkaService(boost::asio::io_context& io, const ServiceParts& parts, KafkaAccess access,
               const std::string& state_path, ServiceOptions options);
  ~KafkaService();

  // Once. Runs the context on the calling thread, which must own the engine, until `stop` or the end of the input. The
  // context's other handlers run between rounds, also while Kafka is awaited, and may query the engine.
  // On return the last checkpoint is durable: close the state. After an exception, drop the state without closing it.
  void run();

  // Any thread may call these, and a signal handler may call `stop`.
  void stop();
  ServiceStatus status() const;

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

// While it lives, SIGINT and SIGTERM stop the service; the same signal again ends the process at once.
class StopOnSignal {
 public:
  explicit StopOnSignal(KafkaService& service);
  StopOnSignal(const StopOnSignal&) = delete;
  ~StopOnSignal();
};

}  // namespace freshet
