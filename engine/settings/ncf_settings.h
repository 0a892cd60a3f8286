#pragma once

#include <optional>

#include "engine/base/setting_table.h"

namespace freshet {

enum class NcfModel : std::uint8_t { kOff, kMf, kGmf, kMlp, kNeumf };
enum class NcfLoss : std::uint8_t { kPointwise, kBpr, kMargin, kContrastive };
enum class NcfOptimizer : std::uint8_t { kSgd, kAdagrad, kAdam };

// docs/settings.md describes each field. An unset field means `auto`: its value follows from the model and the
// optimiser.
struct NcfSettings {
  NcfModel model = NcfModel::kMf;
  NcfLoss loss = NcfLoss::kPointwise;
  NcfOptimizer optimizer = NcfOptimizer::kAdagrad;
  std::optional<std::size_t> factors;
  std::vector<std::size_t> layers;  // The tower's input, then its hidden layers.
  std::optional<double> rate;
  std::optional<double> regularization;
  double tower_rate = 0.002;
  double margin = 1;
  std::size_t negatives = 5;
  std::size_t replay = 15;
  std::size_t index_from = 20'000;  // The number of live items from which an index is used. 0 means never.
  std::size_t seed = 1;

  void bind(SettingTable& table);

  bool has_tower() const { return model == NcfModel::kMlp || model == NcfModel::kNeumf; }
  std::size_t factors_or_auto() const;
  std::vector<std::size_t> layers_or_auto() const;
  double rate_or_auto() const;
  double regularization_or_auto() const;
};

}  // namespace freshet
