#pragma once

#include <librdkafka/rdkafka.h>

#include "connectors/kafka/broker.h"
#include "connectors/kafka/kafka_settings.h"

namespace freshet {

template <auto destroy>
struct KafkaDeleter {
  void operator()(auto* object) const { destroy(object); }
};
using KafkaError = std::unique_ptr<rd_kafka_error_t, KafkaDeleter<rd_kafka_error_destroy>>;
using KafkaEvent = std::unique_ptr<rd_kafka_event_t, KafkaDeleter<rd_kafka_event_destroy>>;
using KafkaMessage = std::unique_ptr<rd_kafka_message_t, KafkaDeleter<rd_kafka_message_destroy>>;
using KafkaQueue = std::unique_ptr<rd_kafka_queue_t, KafkaDeleter<rd_kafka_queue_destroy>>;
using KafkaTopic = std::unique_ptr<rd_kafka_topic_t, KafkaDeleter<rd_kafka_topic_destroy>>;
using KafkaHeaders = std::unique_ptr<rd_kafka_headers_t, KafkaDeleter<rd_kafka_headers_destroy>>;
using PartitionList =
    std::unique_ptr<rd_kafka_topic_partition_list_t, KafkaDeleter<rd_kafka_topic_partition_list_destroy>>;

PartitionList partition_list(const Offsets& offsets);
std::optional<std::string_view> nullable_bytes(const void* data, std::size_t size);
RecordHeaders headers_of(const rd_kafka_message_t& message);
// Null for none. librdkafka takes them over once it has accepted their record.
KafkaHeaders packed_headers(const RecordHeaders& headers);
// Writes to the eventfd whenever the queue stops being empty.
void signal_arrivals(rd_kafka_queue_t* queue, int event_fd);

// One librdkafka handle, with the user's kafka.client.* settings over `properties`. It keeps their secrets out of
// every message. Throws UsageError for a setting that is wrong, or that would break a guarantee. Any thread may call.
class KafkaClient {
 public:
  using Report = std::function<void(const rd_kafka_message_t&)>;

  // With `report`, a producer; without, a consumer that never joins its group.
  KafkaClient(const KafkaAccess& access, SettingValues properties, Report report = {});
  KafkaClient(const KafkaClient&) = delete;
  ~KafkaClient();

  rd_kafka_t* get() const { return handle_; }
  KafkaTopic topic(const std::string& name) const;

  // What polling has brought to light. `refusal` is about TLS or a login, which waiting will not mend.
  std::string last_error() const;
  std::string refusal() const;

  // For the group of a consumer that reads nothing. They wait no longer than told, and tell of a group that is denied.
  rd_kafka_resp_err_t commit(const PartitionList& offsets, int wait_ms) const;
  rd_kafka_resp_err_t committed(const PartitionList& offsets, int wait_ms) const;

 private:
  struct Listener;

  rd_kafka_resp_err_t explain_group_error(rd_kafka_resp_err_t error) const;

  std::shared_ptr<Listener> listener_;
  rd_kafka_t* handle_ = nullptr;
};

}  // namespace freshet
