#pragma once

#include <mutex>
#include <thread>

#include "connectors/kafka/kafka_settings.h"

namespace freshet {

struct WatchedList {
  struct Entry {
    std::string item, reason, because;
  };
  std::uint64_t seq = 0;
  std::vector<Entry> entries;
};

// Reads the whole output topic, as any consumer would, on a thread of its own. It keeps one user's last list.
class OutputWatcher {
 public:
  explicit OutputWatcher(const KafkaAccess& access);

  void follow(const std::string& user);
  WatchedList list() const;
  // `passed` counts the records that the watcher has moved past, and rethrows any failure of its thread. `missed`
  // counts those among them that the broker dropped before they could be read.
  std::uint64_t passed() const;
  std::uint64_t missed() const;

 private:
  void watch(const KafkaAccess& access, const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::string key_, value_;
  std::uint64_t passed_ = 0, missed_ = 0;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace freshet
