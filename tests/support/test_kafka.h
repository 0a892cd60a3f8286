#pragma once

#include <map>
#include <optional>

#include "connectors/kafka/broker.h"
#include "connectors/kafka/kafka_settings.h"
#include "tests/support/process.h"

namespace freshet::testing {

// The address of the default instance of scripts/kafka, which it starts if need be, and leaves running.
std::string shared_kafka();
Outcome kafka_script(const Words& arguments, const Words& variables = {});

// Of the shared instance's listener that is so many ports above the plain one.
std::string secured_kafka(int port_step);
// The first of four that are free on loopback.
int free_port();

// An instance on free ports, for a test that harms its broker.
class PrivateKafka {
 public:
  PrivateKafka();
  ~PrivateKafka() { control("kill"); }

  // As scripts/kafka takes it: start, stop, kill or wipe.
  void control(const std::string& verb) const;
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

 private:
  ScratchDir dir_;
  int port_;
};

struct StoredRecord {
  std::optional<std::string> key;
  std::optional<std::string> value;
  std::map<std::string, std::string> headers;
};

// Topics and a group with names of their own, and a client's view of them.
class TestTopics {
 public:
  explicit TestTopics(const std::string& brokers = shared_kafka());

  // --brokers and the kafka.* settings, for a command.
  Words flags() const;

  void create(const std::string& topic, const SettingValues& config = {}) const;
  // What `config` does not name goes back to its default.
  void configure(const std::string& topic, const SettingValues& config) const;
  void remove(const std::string& topic) const;
  void grow(const std::string& topic, int partitions) const;
  // `resource` is a Topic, a Group or a TransactionalId, and `rights` are as Kafka's tools spell them.
  void grant(const std::string& user, const std::string& resource, const std::string& name, const Words& rights) const;
  // As retention would.
  void age_out(const std::string& topic) const;

  void produce(const std::string& topic, const std::vector<StoredRecord>& records,
               const SettingValues& properties = {}) const;
  void produce_in_transaction(const std::string& topic, const std::vector<StoredRecord>& records, bool commit) const;
  // Each partition's in order.
  std::vector<StoredRecord> read(const std::string& topic) const;
  // The last value of each key of the output, without those that have a tombstone.
  std::map<std::string, std::string> lists() const;
  // The sum of the partitions' ends; 0 if there is no such topic.
  std::int64_t size(const std::string& topic) const;
  std::int64_t committed_by_group() const;

  KafkaAccess access;
  std::string& input = access.settings.inputs.front();
  std::string& output = access.settings.output;
  std::string& dead_letters = access.settings.dead_letters;
};

}  // namespace freshet::testing
