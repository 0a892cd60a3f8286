#include "connectors/kafka/event_producer.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "connectors/formats/event_json.h"
#include "connectors/kafka/cluster.h"
#include "connectors/kafka/producer.h"
#include "engine/base/errors.h"

namespace freshet {

void fill_in_time(Event& event, std::uint64_t number, std::optional<Time>& newest) {
  // Purchases with the same time form one order, so one that had no time needs an order id of its own.
  if (!event.time && event.type == "purchase" && event.order.empty())
    event.order = fmt::format("{}-{:x}", number, std::hash<std::string>()(event.item));
  if (!event.time) event.time = newest;
  newest = std::max(newest, event.time);
}

struct EventProducer::Parts {
  using Clock = std::chrono::steady_clock;

  Parts(const KafkaAccess& access, InputSettings settings)
      : topic(access.settings.inputs.front()),
        input(std::move(settings)),
        producer(access, access.memory_bytes, [this] { check_progress(); }) {}

  std::uint64_t acknowledged() const { return sent - producer.unacknowledged(); }

  // Called while waiting for the broker.
  void check_progress() {
    if (std::exchange(acknowledged_before, acknowledged()) != acknowledged()) last_progress = Clock::now();
    if (Clock::now() - last_progress < std::chrono::minutes(2)) return;
    throw FatalError(
        fmt::format("Kafka has taken nothing for two minutes; {} events had arrived by then. Send the log again when "
                    "it is back: duplicates change nothing",
                    acknowledged()));
  }

  std::string topic;
  InputSettings input;
  KafkaProducer producer;
  std::uint64_t sent = 0, acknowledged_before = UINT64_MAX;
  Clock::time_point last_progress;
};

EventProducer::EventProducer(const KafkaAccess& access, const InputSettings& input, const SettingValues& topic_config) {
  Cluster(access, access.settings.group, give_up_after(10 * kSecond))
      .create(access.settings.inputs.front(), topic_config);
  parts_ = std::make_unique<Parts>(access, input);
  parts_->producer.prepare(parts_->topic);
}

EventProducer::~EventProducer() = default;

void EventProducer::send(const Event& event) { send(key_of(event), encode_event(event, parts_->input)); }

void EventProducer::send(std::string_view key, std::optional<std::string_view> value) {
  parts_->producer.send(parts_->topic, key, value);
  if (++parts_->sent % 64 == 0) parts_->producer.poll(0);
}

void EventProducer::flush() {
  while (parts_->producer.unacknowledged() > 0) {
    parts_->producer.poll(50);
    parts_->check_progress();
  }
}

}  // namespace freshet
