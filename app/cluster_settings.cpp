#include "app/cluster_settings.h"

#include <algorithm>

#include "engine/base/errors.h"

namespace freshet {

void ClusterSettings::bind(SettingTable& table) {
  table.add("cluster.shards", shards, 0, 64);
  const auto add_name = [&table](const std::string& setting, std::string& field) {
    table.add_custom(
        setting,
        [&field](const std::string& text) {
          const auto fits = [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
          };
          if (text.size() > 64 || !std::ranges::all_of(text, fits))
            throw UsageError("up to 64 letters, digits, dots, dashes and underscores");
          field = text;
        },
        [&field] { return field; });
  };
  add_name("cluster.name", name);
  add_name("cluster.instance", instance);
  table.add_custom(
      "cluster.session",
      [this](const std::string& text) {
        session = SettingTable::parse_span(text);
        if (session < 2 * kSecond || session > 30 * kMinute) throw UsageError("a span from 2s to 30m");
      },
      [this] { return SettingTable::format_span(session); });
}

}  // namespace freshet
