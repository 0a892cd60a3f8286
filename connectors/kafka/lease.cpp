#include "connectors/kafka/lease.h"

#include <fmt/format.h>

#include <chrono>
#include <random>

#include "connectors/common/log.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr int kLeaseAttemptMs = 1500;
constexpr auto kLeaseLapse = std::chrono::seconds(4);

}  // namespace

// A note is "HOLDER\nPROCESS\nBEAT", or empty once it is released.
OutputLease::OutputLease(Cluster& cluster, std::string topic, std::string holder, bool shared)
    : cluster_(cluster),
      topic_(std::move(topic)),
      holder_(std::move(holder)),
      signature_(fmt::format("{}\n{}\n", holder_, shared ? 0 : std::random_device()())),
      shared_(shared) {
  const auto read_patiently = [this] {
    while (true) {
      if (const std::optional<std::string> note = read()) return *note;
      cluster_.wait_for({"Kafka's group coordinator"});
    }
  };
  const std::string found = read_patiently();
  const auto lapsed = std::chrono::steady_clock::now() + kLeaseLapse;
  for (std::string note = found; !note.empty() && !note.starts_with(holder_ + "\n"); note = read_patiently()) {
    if (note != found) give_way(note);
    if (std::chrono::steady_clock::now() > lapsed) break;
    cluster_.wait_for({.what = fmt::format("the last writer of {} to prove gone", topic_), .is_routine = true});
  }
  while (!denied_ && !write(signature_, 0)) cluster_.wait_for({"Kafka's group coordinator"});
  held_ = !denied_;
  if (denied_) {
    log_warning(fmt::format(
        "this client may not use the group {}, so a second instance on {} is noticed only by what it writes",
        group_for(topic_), topic_));
  }
}

// Of two processes that both believe they hold it, the one that wrote last carries on.
void OutputLease::renew(std::int64_t position) {
  if (!held_) return;
  const std::optional<std::string> note = read();
  if (!note) return;
  if (!note->empty() && !note->starts_with(signature_)) give_way(*note);
  write(signature_ + std::to_string(++beats_), position);
}

void OutputLease::release(std::int64_t position) {
  if (std::exchange(held_, false) && !shared_ && read().value_or("").starts_with(signature_)) write("", position);
}

void OutputLease::give_way(const std::string& note) {
  held_ = false;
  throw FatalError(fmt::format("another Freshet ({}) is writing to {}. Stop it, or give this one its own kafka.output",
                               note.substr(0, note.find('\n')), topic_));
}

std::optional<std::string> OutputLease::read() {
  const PartitionList list = partition_list({{{topic_, 0}, 0}});
  rd_kafka_resp_err_t error = cluster_.client().committed(list, kLeaseAttemptMs);
  if (error == 0) error = list->elems->err;
  if (error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) {
    denied_ = true;
  } else if (error != 0) {
    return std::nullopt;
  }
  return std::string(nullable_bytes(list->elems->metadata, list->elems->metadata_size).value_or(""));
}

bool OutputLease::write(const std::string& note, std::int64_t position) {
  const PartitionList list = partition_list({{{topic_, 0}, position}});
  list->elems->metadata = strdup(note.c_str());  // The list frees it.
  list->elems->metadata_size = note.size();
  const rd_kafka_resp_err_t error = cluster_.client().commit(list, kLeaseAttemptMs);
  denied_ = denied_ || error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
            error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
  return error == 0;
}

}  // namespace freshet
