#include "connectors/kafka/kafka_settings.h"

#include <fmt/format.h>

#include <set>

#include "engine/base/errors.h"

namespace freshet {
namespace {

std::string checked_topic_name(const std::string& name) {
  if (name.empty() || name.size() > 249 || !is_kafka_name(name)) {
    throw UsageError("a topic's name: up to 249 letters, digits, dots, dashes and underscores");
  }
  return name;
}

}  // namespace

bool is_kafka_name(std::string_view text) {
  return text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") ==
         std::string_view::npos;
}

void KafkaSettings::bind(SettingTable& table) {
  table.add_custom(
      "kafka.input", "A list of topics",
      [this](const std::string& text) {
        std::set<std::string> names;
        for (const std::string& name : SettingTable::split_list(text)) names.insert(checked_topic_name(name));
        if (names.empty()) throw UsageError("one topic, or several separated by commas");
        inputs.assign(names.begin(), names.end());
      },
      [this] { return fmt::format("{}", fmt::join(inputs, ",")); });
  table.add_custom(
      "kafka.items", "A topic",
      [this](const std::string& text) { items = text.empty() ? "" : checked_topic_name(text); },
      [this] { return items; });
  const auto add_topic = [&table](const std::string& name, std::string& field) {
    table.add_custom(
        name, "A topic", [&field](const std::string& text) { field = checked_topic_name(text); },
        [&field] { return field; });
  };
  add_topic("kafka.output", output);
  add_topic("kafka.dead_letters", dead_letters);
  table.add("kafka.group", group);
  table.add("kafka.partitions", partitions, 1, 10'000);
  table.add_span("kafka.compaction_deadline", compaction_deadline);
  table.add_span("kafka.dead_letter_retention", dead_letter_retention);
  table.add_family(
      "kafka.client.", "NAME", "Text",
      [this](const std::string& name, const std::string& text) { client[name] = text; },
      [] { return SettingValues(); });
  table.add_custom(
      "kafka.token_command", "Text", [this](const std::string& text) { token.command = text; }, [] { return ""; });
  table.add("kafka.token_file", token.file);
}

std::vector<std::string> KafkaSettings::followed() const {
  std::vector<std::string> topics = inputs;
  if (!items.empty()) topics.push_back(items);
  return topics;
}

KafkaAccess KafkaAccess::without(std::initializer_list<const char*> properties) const {
  KafkaAccess access = *this;
  for (const char* name : properties) access.settings.client.erase(name);
  return access;
}

}  // namespace freshet
