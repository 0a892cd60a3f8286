#pragma once

#include "connectors/kafka/cluster.h"

namespace freshet {

// The right to write one output topic. It is a note in the metadata of an offset committed for that topic, under a
// group of its own that nobody joins, and its holder rewrites it every second. One thread at a time may use it.
class OutputLease {
 public:
  static std::string group_for(const std::string& topic) { return "freshet.writer." + topic; }

  // `cluster` commits for `group_for(topic)`. A lease left by the same `holder` is taken over at once, so two processes
  // with that name must not be able to live at the same time. Throws FatalError if another holder is alive.
  // A `shared` lease is held by all processes of that name together, and lapses once none of them renews it.
  OutputLease(Cluster& cluster, std::string topic, std::string holder, bool shared);

  // Throws FatalError if another process has taken the lease. `position` keeps lag monitors from flagging the group.
  void renew(std::int64_t position);
  void release(std::int64_t position);

 private:
  std::optional<std::string> read();
  bool write(const std::string& note, std::int64_t position);
  [[noreturn]] void give_way(const std::string& note);

  Cluster& cluster_;
  std::string topic_, holder_;
  std::string signature_;  // Starts each note of this process.
  bool shared_;
  std::uint64_t beats_ = 0;
  bool held_ = false, denied_ = false;
};

}  // namespace freshet
