#include "connectors/kafka/producer.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kProducedRecordOverhead = 256;
constexpr std::string_view kOmittedHeader = "freshet.omitted";

SettingValues producer_properties(std::size_t buffer_bytes) {
  return {{"enable.idempotence", "true"},
          {"partitioner", "murmur2_random"},
          {"message.timeout.ms", "0"},
          {"linger.ms", "1"},
          {"compression.type", "lz4"},
          {"batch.size", "262144"},
          {"message.max.bytes", std::to_string(std::min(buffer_bytes * 3 / 4, 16 * kMiB))},
          {"queue.buffering.max.kbytes", std::to_string(buffer_bytes / 1024)},
          {"queue.buffering.max.messages", std::to_string(buffer_bytes / kProducedRecordOverhead)}};
}

bool is_too_large(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || error == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

// Freshet's own headers, and a note of what is missing. Nothing if the letter was already cut down.
std::optional<RecordHeaders> bare_dead_letter(RecordHeaders headers) {
  if (!headers.empty() && headers.back().first == kOmittedHeader) return std::nullopt;
  std::erase_if(headers, [](const auto& header) {
    return !header.first.starts_with("freshet.") || header.second.value_or("").size() > 1024;
  });
  headers.emplace_back(kOmittedHeader, "the record is too large for this topic");
  return headers;
}

}  // namespace

// The other half of the memory is for the records' overhead and their compressed copies.
KafkaProducer::KafkaProducer(const KafkaAccess& access, std::size_t memory_bytes, std::function<void()> blocked,
                             int event_fd)
    : buffer_bytes_(memory_bytes / 2),
      blocked_(std::move(blocked)),
      client_(access, producer_properties(buffer_bytes_),
              [this](const rd_kafka_message_t& message) { on_report(message); }),
      reports_(rd_kafka_queue_get_main(client_.get())) {
  if (event_fd >= 0) signal_arrivals(reports_.get(), event_fd);
}

void KafkaProducer::prepare(const std::string& topic) {
  const KafkaTopic& handle = topics_[topic] = client_.topic(topic);
  const rd_kafka_metadata_t* metadata = nullptr;
  if (rd_kafka_metadata(client_.get(), 0, handle.get(), &metadata, 2000) == 0) rd_kafka_metadata_destroy(metadata);
}

void KafkaProducer::send(const std::string& topic, std::optional<std::string_view> key,
                         std::optional<std::string_view> value, const RecordHeaders& headers) {
  const rd_kafka_resp_err_t error = produce(topic, {key, value}, headers, kList);
  if (error == 0) return;
  fail(topic, error);
  throw FatalError(failure_);
}

void KafkaProducer::send_dead_letter(const std::string& topic, const DeadLetter& letter) {
  const rd_kafka_resp_err_t error = produce(topic, letter.content, letter.headers, kLetter);
  if (error == 0) return;
  if (auto headers = bare_dead_letter(letter.headers); headers && is_too_large(error)) {
    return send_dead_letter(topic, {{}, std::move(*headers)});
  }
  fail(topic, error);
  throw FatalError(failure_);
}

rd_kafka_resp_err_t KafkaProducer::produce(const std::string& topic, const InputRecord& content,
                                           const RecordHeaders& headers, Mark mark) {
  if (!topics_.contains(topic)) prepare(topic);
  KafkaHeaders packed = packed_headers(headers);
  const std::string_view key = content.key.value_or(std::string_view()),
                         value = content.value.value_or(std::string_view());
  while (true) {
    const rd_kafka_resp_err_t error = rd_kafka_producev(
        client_.get(), RD_KAFKA_VTYPE_RKT, topics_[topic].get(), RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY,
        RD_KAFKA_VTYPE_KEY, key.data(), key.size(), RD_KAFKA_VTYPE_VALUE, value.data(), value.size(),
        RD_KAFKA_VTYPE_HEADERS, packed.get(), RD_KAFKA_VTYPE_OPAQUE, &marks_.at(mark), RD_KAFKA_VTYPE_END);
    if (error == 0) break;
    if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) return error;
    // A user's message.max.bytes can let a record pass for which there will never be room.
    if (unacknowledged_bytes_ == 0) return RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
    serve(20);
    blocked_();
  }
  std::ignore = packed.release();
  ++unacknowledged_;
  unacknowledged_bytes_ += key.size() + value.size() + kProducedRecordOverhead;
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

void KafkaProducer::on_report(const rd_kafka_message_t& message) {
  unacknowledged_bytes_ -= message.key_len + message.len + kProducedRecordOverhead;
  const auto mark = static_cast<Mark>(static_cast<const char*>(message._private) - marks_.data());
  if (mark > kLetter) is_resending_ = false;
  if (message.err == 0) {
    --unacknowledged_;
    // A retry that the broker knew for a duplicate has no offset.
    if (mark == kList && message.offset >= 0) deliveries_.emplace_back(message.partition, message.offset);
  } else if (mark != kList && mark < kLastResending && is_too_large(message.err)) {
    const RecordHeaders headers = headers_of(message);
    refused_letters_.push_back(
        {rd_kafka_topic_name(message.rkt), bare_dead_letter(headers).value_or(headers), static_cast<Mark>(mark + 1)});
  } else {
    fail(rd_kafka_topic_name(message.rkt), message.err);
  }
}

void KafkaProducer::fail(const std::string& topic, rd_kafka_resp_err_t error) {
  if (!failure_.empty()) return;
  const rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client_.get(), nullptr, 0);
  // The producer has lost track of its own records, as can happen around an outage. Nothing is wrong with the topic.
  if (fatal != 0 && fatal != RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED &&
      fatal != RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
    failure_ = fmt::format("writing to the topic {} cannot go on ({}). Run the same command again; nothing is lost",
                           topic, rd_kafka_err2str(fatal));
    return;
  }
  const char* remedy = is_too_large(error) ? "Raise the topic's max.message.bytes, or make the lists shorter"
                                           : "Check that the topic exists and that this client may write to it";
  failure_ = fmt::format("Kafka refused a record for the topic {} ({}). {}, and start again", topic,
                         rd_kafka_err2str(fatal != 0 ? fatal : error), remedy);
}

void KafkaProducer::serve(int wait_ms) {
  rd_kafka_poll(client_.get(), wait_ms);
  while (rd_kafka_queue_length(reports_.get()) > 0) rd_kafka_poll(client_.get(), 0);
  if (!failure_.empty()) throw FatalError(failure_);
}

void KafkaProducer::poll(int wait_ms, const Broker::Delivered& delivered) {
  serve(wait_ms);
  if (!refused_letters_.empty() && !std::exchange(is_resending_, true)) {
    const RefusedLetter letter = std::move(refused_letters_.front());
    refused_letters_.pop_front();
    if (const rd_kafka_resp_err_t error = produce(letter.topic, {}, letter.headers, letter.mark); error != 0)
      fail(letter.topic, error);
    --unacknowledged_;
    serve(0);
  }
  if (delivered) {
    for (const auto& [partition, offset] : deliveries_) delivered(partition, offset);
  }
  deliveries_.clear();
}

}  // namespace freshet
