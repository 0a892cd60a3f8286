#include "app/settings/cluster_settings.h"

#include <fmt/format.h>

#include "connectors/kafka/kafka_settings.h"
#include "engine/base/errors.h"

namespace freshet {

void ClusterSettings::bind(SettingTable& table) {
  table.add("cluster.shards", shards, 0, 64);
  const auto add_name = [&table](const std::string& setting, std::string& field) {
    static constexpr std::size_t kLongest = 64;
    const std::string accepts = fmt::format("up to {} letters, digits, dots, dashes and underscores", kLongest);
    const auto parse = [&field, accepts](const std::string& text) {
      if (text.size() > kLongest || !is_kafka_name(text)) throw UsageError(accepts);
      field = text;
    };
    table.add_custom(setting, accepts, parse, [&field] { return field; });
  };
  add_name("cluster.name", name);
  add_name("cluster.instance", instance);
  table.add_span("cluster.session", session, "", 2 * kSecond, 30 * kMinute);
}

}  // namespace freshet
