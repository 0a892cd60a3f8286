#include "tests/support/test_kafka.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "connectors/kafka/cluster.h"
#include "connectors/kafka/reader.h"

namespace freshet::testing {
namespace {

constexpr int kTestKafkaWaitMs = 30'000;

bool port_is_free(int port) {
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  const bool is_free = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  return is_free;
}

Cluster cluster_of(const KafkaAccess& access) { return {access, access.settings.group, give_up_after(kMinute)}; }

void require_kafka(rd_kafka_error_t* error) {
  if (error != nullptr) throw std::runtime_error(rd_kafka_error_string(error));
}

void administer_topic(const KafkaAccess& access, const std::function<void(rd_kafka_t*, rd_kafka_queue_t*)>& request) {
  const KafkaClient client(access, {});
  const KafkaQueue queue(rd_kafka_queue_new(client.get()));
  request(client.get(), queue.get());
  const KafkaEvent answer(rd_kafka_queue_poll(queue.get(), -1));
  if (rd_kafka_event_error(answer.get()) != 0) throw std::runtime_error(rd_kafka_event_error_string(answer.get()));
}

void produce_and_flush(const KafkaClient& client, const std::string& topic, const std::vector<StoredRecord>& records) {
  const KafkaTopic handle = client.topic(topic);
  const rd_kafka_metadata_t* metadata = nullptr;
  if (rd_kafka_metadata(client.get(), 0, handle.get(), &metadata, kTestKafkaWaitMs) == 0)
    rd_kafka_metadata_destroy(metadata);
  for (const auto& [key, value, headers] : records) {
    rd_kafka_headers_t* packed = rd_kafka_headers_new(headers.size());
    for (const auto& [name, text] : headers) rd_kafka_header_add(packed, name.c_str(), -1, text.c_str(), -1);
    rd_kafka_producev(client.get(), RD_KAFKA_VTYPE_RKT, handle.get(), RD_KAFKA_VTYPE_KEY, key ? key->data() : nullptr,
                      key ? key->size() : 0, RD_KAFKA_VTYPE_VALUE, value ? value->data() : nullptr,
                      value ? value->size() : 0, RD_KAFKA_VTYPE_HEADERS, packed, RD_KAFKA_VTYPE_END);
  }
  if (rd_kafka_flush(client.get(), kTestKafkaWaitMs) != 0) throw std::runtime_error("Kafka did not take the records");
}

}  // namespace

Outcome kafka_script(const Words& arguments, const Words& variables) {
  // The first start on a machine installs Java and fetches Kafka.
  Outcome outcome = Process(Words{"env"} + variables + Words{FRESHET_SOURCE_DIR "/scripts/kafka"} + arguments)
                        .wait(std::chrono::minutes(15));
  if (outcome.status != 0) throw std::runtime_error("scripts/kafka failed: " + outcome.err);
  if (outcome.out.ends_with('\n')) outcome.out.pop_back();
  return outcome;
}

std::string shared_kafka() {
  static const std::string address = kafka_script({"start"}).out;
  return address;
}

std::string secured_kafka(int port_step) {
  return fmt::format("localhost:{}", std::stoi(shared_kafka().substr(shared_kafka().find(':') + 1)) + port_step);
}

int free_port() {
  for (;;) {
    const int port = 20'000 + static_cast<int>(std::random_device()() % 2'000) * 4;
    if (port_is_free(port) && port_is_free(port + 1) && port_is_free(port + 2) && port_is_free(port + 3)) return port;
  }
}

PrivateKafka::PrivateKafka() : port_(free_port()) { control("start"); }

void PrivateKafka::control(const std::string& verb) const {
  kafka_script({verb}, {"KAFKA_DIR=" + dir_ / "kafka", fmt::format("KAFKA_PORT={}", port_)});
}

TestTopics::TestTopics(const std::string& brokers) : access{.brokers = brokers} {
  const std::string name = fmt::format("test-{:08x}", std::random_device()());
  input = name + ".events";
  output = name + ".output";
  dead_letters = name + ".dead-letters";
  access.settings.group = name;
  access.settings.partitions = 3;
}

Words TestTopics::flags() const {
  return {"--brokers", access.brokers,
          "--set",     "kafka.input=" + input,
          "--set",     "kafka.output=" + output,
          "--set",     "kafka.dead_letters=" + dead_letters,
          "--set",     "kafka.group=" + access.settings.group,
          "--set",     "kafka.partitions=3"};
}

void TestTopics::create(const std::string& topic, const SettingValues& config) const {
  Cluster cluster = cluster_of(access);
  cluster.create(topic, config);
  cluster.extents(topic);
}

void TestTopics::configure(const std::string& topic, const SettingValues& config) const {
  administer_topic(access, [&](rd_kafka_t* client, rd_kafka_queue_t* queue) {
    rd_kafka_ConfigResource_t* request = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str());
    for (const auto& [name, value] : config) rd_kafka_ConfigResource_set_config(request, name.c_str(), value.c_str());
    rd_kafka_AlterConfigs(client, &request, 1, nullptr, queue);
    rd_kafka_ConfigResource_destroy(request);
  });
}

void TestTopics::remove(const std::string& topic) const {
  administer_topic(access, [&](rd_kafka_t* client, rd_kafka_queue_t* queue) {
    rd_kafka_DeleteTopic_t* request = rd_kafka_DeleteTopic_new(topic.c_str());
    rd_kafka_DeleteTopics(client, &request, 1, nullptr, queue);
    rd_kafka_DeleteTopic_destroy(request);
  });
  eventually([&] { return cluster_of(access).partitions(topic) == 0; });
}

void TestTopics::grow(const std::string& topic, int partitions) const {
  administer_topic(access, [&](rd_kafka_t* client, rd_kafka_queue_t* queue) {
    rd_kafka_NewPartitions_t* request = rd_kafka_NewPartitions_new(topic.c_str(), partitions, nullptr, 0);
    rd_kafka_CreatePartitions(client, &request, 1, nullptr, queue);
    rd_kafka_NewPartitions_destroy(request);
  });
  eventually([&] { return cluster_of(access).partitions(topic) == partitions; });
}

void TestTopics::grant(const std::string& user, const std::string& resource, const std::string& name,
                       const Words& rights) const {
  const std::string principal = "User:" + user;
  // Older librdkafka knows no such resource.
  if (resource == "TransactionalId") {
    kafka_script({"tool", "AclCommand", "--bootstrap-server", access.brokers, "--add", "--allow-principal", principal,
                  "--operation", rights.at(0), "--transactional-id", name});
    return;
  }
  const std::map<std::string, rd_kafka_AclOperation_t> operations = {
      {"Read", RD_KAFKA_ACL_OPERATION_READ},
      {"Write", RD_KAFKA_ACL_OPERATION_WRITE},
      {"Create", RD_KAFKA_ACL_OPERATION_CREATE},
      {"DescribeConfigs", RD_KAFKA_ACL_OPERATION_DESCRIBE_CONFIGS}};
  administer_topic(access, [&](rd_kafka_t* client, rd_kafka_queue_t* queue) {
    std::vector<rd_kafka_AclBinding_t*> bindings(rights.size());
    std::ranges::transform(rights, bindings.begin(), [&](const std::string& right) {
      return rd_kafka_AclBinding_new(resource == "Group" ? RD_KAFKA_RESOURCE_GROUP : RD_KAFKA_RESOURCE_TOPIC,
                                     name.c_str(), RD_KAFKA_RESOURCE_PATTERN_LITERAL, principal.c_str(), "*",
                                     operations.at(right), RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW, nullptr, 0);
    });
    rd_kafka_CreateAcls(client, bindings.data(), bindings.size(), nullptr, queue);
    rd_kafka_AclBinding_destroy_array(bindings.data(), bindings.size());
  });
}

void TestTopics::age_out(const std::string& topic) const {
  Offsets ends;
  for (const auto& [partition, extent] : cluster_of(access).extents(topic)) ends[partition] = extent.to;
  administer_topic(access, [&](rd_kafka_t* client, rd_kafka_queue_t* queue) {
    rd_kafka_DeleteRecords_t* request = rd_kafka_DeleteRecords_new(partition_list(ends).get());
    rd_kafka_DeleteRecords(client, &request, 1, nullptr, queue);
    rd_kafka_DeleteRecords_destroy(request);
  });
}

void TestTopics::produce(const std::string& topic, const std::vector<StoredRecord>& records,
                         const SettingValues& properties) const {
  SettingValues all = properties;
  all.insert({{"partitioner", "murmur2_random"}, {"enable.idempotence", "true"}, {"message.max.bytes", "10000000"}});
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
  const KafkaClient client(access, all, [&](const rd_kafka_message_t& report) {
    if (report.err != 0) error = report.err;
  });
  produce_and_flush(client, topic, records);
  if (error != 0) throw std::runtime_error(rd_kafka_err2str(error));
}

void TestTopics::produce_in_transaction(const std::string& topic, const std::vector<StoredRecord>& records,
                                        bool commit) const {
  const KafkaClient client(access, {{"transactional.id", topic}, {"partitioner", "murmur2_random"}},
                           [](const rd_kafka_message_t&) {});
  require_kafka(rd_kafka_init_transactions(client.get(), kTestKafkaWaitMs));
  require_kafka(rd_kafka_begin_transaction(client.get()));
  produce_and_flush(client, topic, records);
  require_kafka((commit ? rd_kafka_commit_transaction : rd_kafka_abort_transaction)(client.get(), kTestKafkaWaitMs));
}

std::vector<StoredRecord> TestTopics::read(const std::string& topic) const {
  const OffsetRanges extents = cluster_of(access).extents(topic);
  KafkaReader reader(access, {.memory_bytes = 64 * kMiB});
  reader.add(extents);
  std::vector<StoredRecord> records;
  std::size_t ends = 0;
  const bool whole = eventually([&] {
    for (const TopicRecord* record = nullptr; (record = reader.peek()) != nullptr; reader.pop()) {
      ends += record->is_end ? 1 : 0;
      if (record->is_end) continue;
      StoredRecord& stored = records.emplace_back();
      stored.key = record->content.key;
      stored.value = record->content.value;
      for (const auto& [name, value] : reader.headers()) stored.headers[name] = value.value_or("");
    }
    return ends == extents.size();
  });
  if (!whole) throw std::runtime_error("could not read " + topic);
  return records;
}

std::map<std::string, std::string> TestTopics::lists() const {
  std::map<std::string, std::string> lists;
  for (const StoredRecord& record : read(output)) lists[record.key.value_or("")] = record.value.value_or("");
  std::erase_if(lists, [](const auto& list) { return list.second.empty(); });
  return lists;
}

std::int64_t TestTopics::size(const std::string& topic) const {
  Cluster cluster = cluster_of(access);
  if (cluster.partitions(topic) == 0) return 0;
  std::int64_t size = 0;
  for (const auto& extent : cluster.extents(topic)) size += extent.second.to;
  return size;
}

std::int64_t TestTopics::committed_by_group() const {
  Cluster cluster = cluster_of(access);
  Offsets offsets;
  for (int number = cluster.partitions(input); number-- > 0;) offsets[{input, number}] = 0;
  const PartitionList list = partition_list(offsets);
  rd_kafka_committed(cluster.client().get(), list.get(), kTestKafkaWaitMs);
  std::int64_t sum = 0;
  for (int at = 0; at < list->cnt; ++at) sum += std::max<std::int64_t>(0, list->elems[at].offset);
  return sum;
}

}  // namespace freshet::testing
