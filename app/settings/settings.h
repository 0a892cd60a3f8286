#pragma once

#include "app/settings/cluster_settings.h"
#include "connectors/common/log.h"
#include "connectors/formats/input_settings.h"
#include "connectors/http/http_settings.h"
#include "connectors/kafka/kafka_settings.h"
#include "engine/settings/settings.h"

namespace freshet {

// How `memory` is shared out.
struct MemoryShares {
  std::size_t engine_bytes = 0;
  std::size_t store_bytes = 0;
  std::size_t kafka_bytes = 0;
  std::size_t sort_bytes = 0;
};

struct Settings {
  EngineSettings engine;
  InputSettings input;
  InputSettings items = InputSettings::of_catalogue();
  KafkaSettings kafka;
  HttpSettings http;
  ClusterSettings cluster;
  std::size_t max_batch_records = 10'000;
  std::size_t memory_bytes = 2048 * kMiB;
  std::size_t threads = 0;
  Time checkpoint_interval = 10 * kSecond;
  // The longest that an erased user stays in the state's files.
  Time erasure_deadline = kHour;
  LogFormat service_log_format = LogFormat::kTimestamped;

  void bind(SettingTable& table);
  std::size_t threads_or_auto() const;
  // The memory that a command does not need for Kafka or for sorting goes to the engine.
  MemoryShares memory_shares(bool with_kafka = true, bool with_sorting = false) const;

  // The defaults, changed by the presets that `values` name, and then by `values`. Throws UsageError.
  static Settings from(const SettingValues& values);
};

// Returns the values that `setting`, which is input.preset or items.preset, accepts.
std::vector<std::string> preset_names(const std::string& setting);

// Collects the user's settings from a TOML file (if the path is not empty), then FRESHET_* variables, then NAME=VALUE
// flags. Later ones win.
SettingValues gather_settings(const std::string& config_path, const std::vector<std::string>& flags);

}  // namespace freshet
