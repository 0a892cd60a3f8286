#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "connectors/http/http_settings.h"
#include "connectors/http/message.h"
#include "engine/base/errors.h"

namespace freshet {

inline constexpr std::size_t kMaxHttpHeadBytes = 16 * 1024;
inline constexpr std::size_t kMaxHttpBodyBytes = kMiB;
// Bodies over the first size share the second while they are read and answered, which bounds their memory.
inline constexpr std::size_t kSmallHttpBodyBytes = 64 * 1024, kRoomForLargeHttpBodies = 16 * kMiB;

// A type of its own, so that the demo can go on to another port.
class PortInUse : public FatalError {
  using FatalError::FatalError;
};

// Any thread may use it.
class HttpCounts {
 public:
  void count_response(int status) {
    const std::lock_guard lock(mutex_);
    ++responses_[status];
  }
  // By status.
  std::map<int, std::uint64_t> responses() const {
    const std::lock_guard lock(mutex_);
    return responses_;
  }

  std::atomic<std::size_t> connections = 0;

 private:
  mutable std::mutex mutex_;
  std::map<int, std::uint64_t> responses_;
};

// An HTTP/1.1 server with limits on size, time and connections. It has a thread for every four cores, and at least two.
// Each connection stays on one of them.
class HttpServer {
 public:
  // Called on several of the server's threads at once, which it must not block. It replies, now or later, or throws
  // HttpRefusal.
  using Handler = std::function<void(const HttpRequest&, const HttpReply&, const HttpCounts&)>;

  // Listens at once. Throws PortInUse, or FatalError. The paths in `probes` are answered even beyond the limit on
  // connections, so the handler must answer them at once.
  HttpServer(const HttpSettings& settings, Handler handler, std::set<std::string> probes = {});
  // Drops the connections.
  ~HttpServer();

  std::uint16_t port() const;

 private:
  class Listener;
  class Connection;
  std::unique_ptr<Listener> listener_;
};

}  // namespace freshet
