#pragma once

#include <memory>

#include "app/service/service_loop.h"

namespace boost::asio {
class io_context;
}

namespace freshet {

// Runs a ServiceLoop with the real versions of what a simulation would fake: Kafka, the system clock, waiting, and
// cluster membership.
class KafkaService {
 public:
  // Does not connect yet. `state_path` distinguishes this state from any other that might write the same topic, and is
  // empty for a scratch state. `io` must outlive the service.
  KafkaService(boost::asio::io_context& io, const ServiceParts& parts, KafkaAccess access,
               const std::string& state_path, ServiceOptions options);
  ~KafkaService();

  // Call this once, on the thread that owns the engine. It runs the io_context until `stop` or the end of the input.
  // The context's other handlers run between rounds and while waiting for Kafka, and may query the engine. When it
  // returns, the last checkpoint is durable and the caller should close the state. If it throws, drop the state without
  // closing it.
  void run();

  // Any thread may call these, and a signal handler may call `stop`.
  void stop();
  ServiceStatus status() const;

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

// While this object exists, SIGINT and SIGTERM stop the service. The same signal again ends the process at once.
class StopOnSignal {
 public:
  explicit StopOnSignal(KafkaService& service);
  StopOnSignal(const StopOnSignal&) = delete;
  ~StopOnSignal();
};

}  // namespace freshet
