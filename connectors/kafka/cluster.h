#pragma once

#include "connectors/kafka/client.h"
#include "connectors/kafka/patience.h"

namespace freshet {

// A span as a topic's settings take it.
std::string config_milliseconds(Time span);

// A setting that a topic can do without. Hosted brokers refuse some.
struct WishedSetting {
  std::string name, value;
  std::string otherwise;  // A sentence that says what its absence means.
};

WishedSetting compaction_deadline(const KafkaSettings& settings);

// Questions about a cluster's topics, on a connection of their own. Each is asked until it is answered.
// For one thread, but for `try_partitions`.
class Cluster {
 public:
  // `group` is the one that `client` can commit offsets for.
  Cluster(const KafkaAccess& access, const std::string& group, Patience patience);

  std::string id();
  // 0 if the topic does not exist.
  int partitions(const std::string& topic);
  // One attempt, which any thread may make.
  std::optional<int> try_partitions(const std::string& topic) const;
  OffsetRanges extents(const std::string& topic);
  // Of each partition's first record at or after the time, or else its end.
  Offsets offsets_at(const std::string& topic, Time time);

  // Does nothing if the topic exists. It warns of each wish that the broker refuses, and goes on without it.
  void create(const std::string& topic, const SettingValues& config, const std::vector<WishedSetting>& wishes = {});
  // Throws FatalError, which ends in `otherwise`, if the topic's records expire.
  void require_compaction(const std::string& topic, const std::string& otherwise);
  // Nothing if the broker will not tell.
  std::optional<std::string> topic_config(const std::string& topic, const std::string& name);

  const KafkaClient& client() const { return client_; }
  // Throws if the broker has refused the connection for good; otherwise asks for patience.
  void wait_for(const Awaited& awaited);

 private:
  struct Creation {
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::string detail;
  };

  Offsets list_offsets(const std::string& topic, std::int64_t milliseconds_or_end);
  // The event has an error only if trying again would not mend it.
  KafkaEvent administer(const std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>& request);
  Creation try_to_create(const std::string& topic, const SettingValues& config, bool validate_only);

  KafkaAccess access_;
  Patience patience_;
  KafkaClient client_;
};

}  // namespace freshet
