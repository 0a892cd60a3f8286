#include "connectors/kafka/client.h"

#include <fmt/format.h>
#include <syslog.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <cstring>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "connectors/common/log.h"
#include "connectors/kafka/bearer_token.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr int kFirstLibrdkafkaWithScram = 0x02060100;
constexpr int kFirstLibrdkafkaWithQueueBackoff = 0x02020000;

constexpr const char* kTokenExtensions = "sasl.oauthbearer.extensions";

// With their aliases.
constexpr std::array kReservedProperties = {"acks",
                                            "request.required.acks",
                                            "allow.auto.create.topics",
                                            "auto.offset.reset",
                                            "bootstrap.servers",
                                            "metadata.broker.list",
                                            "delivery.report.only.error",
                                            "enable.auto.commit",
                                            "enable.auto.offset.store",
                                            "enable.idempotence",
                                            "enable.partition.eof",
                                            "group.id",
                                            "group.protocol",
                                            "isolation.level",
                                            "partition.assignment.strategy",
                                            "partitioner",
                                            "transactional.id"};

bool is_secret_property(const std::string& name) {
  return std::ranges::any_of(std::array{"password", "secret", "passphrase", "key.pem", "jaas", "oauthbearer.config"},
                             [&](const char* part) { return name.find(part) != std::string::npos; });
}

// librdkafka gives a connection that breaks during a handshake the same code as a handshake that is refused, so only
// its text tells a broker that restarts from wrong settings.
bool tells_of_broken_connection(const std::string& reason) {
  return std::ranges::any_of(
      std::array{rd_kafka_err2str(RD_KAFKA_RESP_ERR__TRANSPORT), rd_kafka_err2str(RD_KAFKA_RESP_ERR__TIMED_OUT),
                 "Disconnected", "unexpected eof", "SSL transport error", "Connection reset", "Broken pipe"},
      [&](const char* sign) { return reason.find(sign) != std::string::npos; });
}

// Vendors suggest some of these to all clients. Each handle meets the same ones.
void warn_of_reserved_property(const std::string& name) {
  static std::mutex mutex;
  static std::set<std::string> told;
  const std::lock_guard lock(mutex);
  if (told.insert(name).second)
    log_warning(fmt::format("kafka.client.{} is ignored: it is set by Freshet, whose guarantees depend on it", name));
}

// Every handle reports each failed attempt to connect.
void warn_of_kafka_trouble(const std::string& text) {
  using Clock = std::chrono::steady_clock;
  static std::atomic<Clock::time_point> quiet_until;
  Clock::time_point until = quiet_until;
  if (Clock::now() >= until && quiet_until.compare_exchange_strong(until, Clock::now() + std::chrono::seconds(15))) {
    log_warning("Kafka: " + text);
  }
}

}  // namespace

PartitionList partition_list(const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset = offset;
  }
  return list;
}

std::optional<std::string_view> nullable_bytes(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(data), size);
}

RecordHeaders headers_of(const rd_kafka_message_t& message) {
  RecordHeaders all;
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != 0) return all;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  while (rd_kafka_header_get_all(headers, all.size(), &name, &value, &size) == 0)
    all.emplace_back(name, nullable_bytes(value, size));
  return all;
}

KafkaHeaders packed_headers(const RecordHeaders& headers) {
  KafkaHeaders packed(headers.empty() ? nullptr : rd_kafka_headers_new(headers.size()));
  for (const auto& [name, value] : headers) {
    rd_kafka_header_add(packed.get(), name.data(), static_cast<ssize_t>(name.size()), value ? value->data() : nullptr,
                        value ? static_cast<ssize_t>(value->size()) : 0);
  }
  return packed;
}

void signal_arrivals(rd_kafka_queue_t* queue, int event_fd) {
  const std::uint64_t one = 1;
  rd_kafka_queue_io_event_enable(queue, event_fd, &one, sizeof one);
}

// What librdkafka's callbacks touch. It lives as long as the handle, which can be longer than the client.
struct KafkaClient::Listener {
  Listener(const KafkaSettings& settings, Report on_report)
      : user_properties(settings.client), token_source(settings.token), report(std::move(on_report)) {}

  std::string without_secrets(std::string text) const;
  void note_error(rd_kafka_resp_err_t code, const std::string& reason);
  void renew_token(rd_kafka_t* handle) const;

  const SettingValues user_properties;
  const TokenSource token_source;
  const Report report;
  std::atomic<bool> closing = false, group_denied = false;
  std::mutex mutex;
  std::string last_error, refusal;
};

KafkaClient::KafkaClient(const KafkaAccess& access, SettingValues properties, Report report)
    : listener_(std::make_shared<Listener>(access.settings, std::move(report))) {
  if (access.brokers.empty()) throw UsageError("--brokers needs an address, such as localhost:9092");
  properties.insert({{"bootstrap.servers", access.brokers},
                     {"client.id", "freshet"},
                     // Or a topic that was deleted would come back with the broker's defaults.
                     {"allow.auto.create.topics", "false"},
                     {"socket.nagle.disable", "true"},
                     {"socket.keepalive.enable", "true"},
                     {"reconnect.backoff.max.ms", "2000"},
                     {"topic.metadata.refresh.interval.ms", "30000"}});
  if (!listener_->report) {
    properties.insert(
        {{"group.id", access.settings.group}, {"enable.auto.commit", "false"}, {"enable.auto.offset.store", "false"}});
    if (rd_kafka_version() >= kFirstLibrdkafkaWithQueueBackoff) properties.emplace("fetch.queue.backoff.ms", "10");
  }

  const TokenSource& token = access.settings.token;
  if (!token.command.empty() && !token.file.empty())
    throw UsageError("give either kafka.token_command or kafka.token_file");
  if (token.is_given()) properties.insert({{"security.protocol", "sasl_ssl"}, {"sasl.mechanism", "OAUTHBEARER"}});

  std::unique_ptr<rd_kafka_conf_t, KafkaDeleter<rd_kafka_conf_destroy>> conf(rd_kafka_conf_new());
  std::array<char, 512> error{};
  const auto set = [&](const std::string& name, const std::string& value) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size()) != RD_KAFKA_CONF_OK) {
      throw UsageError(fmt::format("kafka.client.{}: {}", name, listener_->without_secrets(error.data())));
    }
  };
  for (const auto& [name, value] : properties) set(name, value);
  for (const auto& [name, value] : access.settings.client) {
    if (std::ranges::count(kReservedProperties, name.starts_with("topic.") ? name.substr(6) : name) > 0) {
      warn_of_reserved_property(name);
      continue;
    }
    // librdkafka takes these only for the tokens that it fetches itself.
    if (name != kTokenExtensions || !token.is_given()) set(name, value);
  }

  rd_kafka_conf_set_opaque(conf.get(), listener_.get());
  rd_kafka_conf_set_log_cb(conf.get(), [](const rd_kafka_t* handle, int level, const char* facility, const char* text) {
    const auto* self = static_cast<const Listener*>(rd_kafka_opaque(handle));
    // One set of properties serves producers and consumers, and each would complain of the other's.
    if (std::string_view(facility) == "CONFWARN" || self->closing) return;
    // Only the embedded broker cannot be told not to create topics.
    if (std::string_view(facility) == "AUTOCREATE") return;
    // A broker that has just started cannot give a producer its id yet, and the client asks again by itself.
    const char* const loading = rd_kafka_err2str(RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS);
    if (std::string_view(facility) == "GETPID" && std::strstr(text, loading) != nullptr) return;
    if (level == LOG_DEBUG) log_info("Kafka: " + self->without_secrets(text));
    if (level <= LOG_WARNING) warn_of_kafka_trouble(self->without_secrets(text));
  });
  rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int code, const char* reason, void* self) {
    static_cast<Listener*>(self)->note_error(static_cast<rd_kafka_resp_err_t>(code), reason);
  });
  if (listener_->report) {
    rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
      static_cast<Listener*>(self)->report(*message);
    });
  }
  if (token.is_given()) {
    rd_kafka_conf_enable_sasl_queue(conf.get(), 1);
    rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf.get(), [](rd_kafka_t* handle, const char*, void* self) {
      static_cast<const Listener*>(self)->renew_token(handle);
    });
  }
  handle_ =
      rd_kafka_new(listener_->report ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf.get(), error.data(), error.size());
  if (handle_ == nullptr)
    throw UsageError("the kafka.client.* settings do not work: " + listener_->without_secrets(error.data()));
  std::ignore = conf.release();
  // On a thread of librdkafka's, so that no caller has to poll for a login, or waits for the command.
  if (token.is_given() && KafkaError(rd_kafka_sasl_background_callbacks_enable(handle_))) {
    rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    throw UsageError(
        "a token needs kafka.client.sasl.mechanism=OAUTHBEARER, and sasl_ssl or sasl_plaintext as the "
        "security.protocol");
  }
}

// Closing a consumer would wait for a coordinator that may be away. Even without that, older librdkafka can hang here
// for good, as after a topic was deleted; the handle is then left behind.
KafkaClient::~KafkaClient() {
  listener_->closing = true;
  std::packaged_task<void()> destroy([handle = handle_, listener = listener_] {
    rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
  });
  const std::future<void> destroyed = destroy.get_future();
  std::thread thread(std::move(destroy));
  if (destroyed.wait_for(std::chrono::seconds(2)) == std::future_status::ready) {
    thread.join();
  } else {
    thread.detach();
  }
}

KafkaTopic KafkaClient::topic(const std::string& name) const {
  KafkaTopic topic(rd_kafka_topic_new(handle_, name.c_str(), nullptr));
  if (!topic)
    throw UsageError(fmt::format("cannot use the topic {} with these kafka.client.* settings: {}", name,
                                 rd_kafka_err2str(rd_kafka_last_error())));
  return topic;
}

rd_kafka_resp_err_t KafkaClient::commit(const PartitionList& offsets, int wait_ms) const {
  const KafkaQueue answers(rd_kafka_queue_new(handle_));
  const rd_kafka_resp_err_t error = rd_kafka_commit_queue(handle_, offsets.get(), answers.get(), nullptr, nullptr);
  if (error != 0) return error;
  const KafkaEvent answer(rd_kafka_queue_poll(answers.get(), wait_ms));
  return explain_group_error(answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
}

rd_kafka_resp_err_t KafkaClient::committed(const PartitionList& offsets, int wait_ms) const {
  return explain_group_error(rd_kafka_committed(handle_, offsets.get(), wait_ms));
}

// Kafka denies a group when asked for its coordinator. The request that waits for one just times out, and the cause
// goes, once, to the consumer's queue.
rd_kafka_resp_err_t KafkaClient::explain_group_error(rd_kafka_resp_err_t error) const {
  const KafkaQueue queue(rd_kafka_queue_get_consumer(handle_));
  while (const KafkaEvent event{rd_kafka_queue_poll(queue.get(), 0)}) {
    if (rd_kafka_event_error(event.get()) == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED)
      listener_->group_denied = true;
  }
  if (error == 0) listener_->group_denied = false;
  return error < 0 && listener_->group_denied ? RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED : error;
}

std::string KafkaClient::last_error() const {
  const std::lock_guard lock(listener_->mutex);
  return listener_->last_error;
}

std::string KafkaClient::refusal() const {
  const std::lock_guard lock(listener_->mutex);
  return listener_->refusal;
}

std::string KafkaClient::Listener::without_secrets(std::string text) const {
  for (const auto& [name, value] : user_properties) {
    if (is_secret_property(name) && !value.empty()) boost::replace_all(text, value, "[secret]");
  }
  return text;
}

void KafkaClient::Listener::renew_token(rd_kafka_t* handle) const {
  std::vector<std::string> words;
  if (user_properties.contains(kTokenExtensions)) {
    for (const std::string& pair : SettingTable::split_list(user_properties.at(kTokenExtensions))) {
      const std::size_t equals = std::min(pair.find('='), pair.size());
      words.emplace_back(trimmed(pair.substr(0, equals)));
      words.emplace_back(trimmed(pair.substr(std::min(equals + 1, pair.size()))));
    }
  }
  std::vector<const char*> extensions(words.size());
  std::ranges::transform(words, extensions.begin(), &std::string::c_str);
  try {
    const BearerToken token = obtain_bearer_token(token_source);
    std::array<char, 256> error{};
    if (rd_kafka_oauthbearer_set_token(handle, token.value.c_str(), token.expires / kMillisecond, "freshet",
                                       extensions.data(), extensions.size(), error.data(), error.size()) != 0) {
      throw FatalError(error.data());
    }
  } catch (const std::exception& error) {
    rd_kafka_oauthbearer_set_token_failure(handle, error.what());
    warn_of_kafka_trouble(fmt::format("no token to log in with: {}", error.what()));
  }
}

void KafkaClient::Listener::note_error(rd_kafka_resp_err_t code, const std::string& reason) {
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;
  const std::lock_guard lock(mutex);
  last_error = without_secrets(reason);
  if (tells_of_broken_connection(reason)) return;
  if (code == RD_KAFKA_RESP_ERR__SSL) {
    refusal = fmt::format("TLS with Kafka failed ({}). Check kafka.client.security.protocol and kafka.client.ssl.*",
                          last_error);
  }
  if (code != RD_KAFKA_RESP_ERR__AUTHENTICATION) return;
  if (token_source.is_given()) {
    refusal = fmt::format("the login to Kafka failed ({}). Check kafka.token_{}", last_error,
                          token_source.file.empty() ? "command" : "file");
    return;
  }
  refusal = fmt::format("Kafka refused the login ({}). Check kafka.client.sasl.*", last_error);
  const bool scram = std::ranges::any_of(user_properties, [](const auto& property) {
    return property.first.starts_with("sasl.mechanism") && property.second.starts_with("SCRAM");
  });
  if (scram && rd_kafka_version() < kFirstLibrdkafkaWithScram) {
    refusal += fmt::format(
        ". Even with the right password, this build's librdkafka {} cannot do SCRAM with Kafka 4: build Freshet with "
        "librdkafka 2.6.1 or later, or use PLAIN over TLS",
        rd_kafka_version_str());
  }
}

}  // namespace freshet
