#include "engine/settings/ncf_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr std::size_t kMostFactors = 512, kWidestLayer = 1024, kMostLayers = 6;

bool says_auto(const std::string& text) { return lowercase(trimmed(text)) == "auto"; }

template <class Number>
Number parse_ncf_number(const std::string& text, Number least, Number most) {
  const double number = SettingTable::parse_number(text, static_cast<double>(least), static_cast<double>(most));
  if (static_cast<double>(static_cast<Number>(number)) != number) throw UsageError("expected a whole number");
  return static_cast<Number>(number);
}

template <class Number>
void add_number_or_auto(SettingTable& table, const std::string& name, std::optional<Number>& field, Number least,
                        Number most, const std::string& automatic) {
  table.add_custom(
      name, fmt::format("{}, or `auto`: {}", SettingTable::describe_range(least, most), automatic),
      [&field, least, most](const std::string& text) {
        field = says_auto(text) ? std::nullopt : std::optional(parse_ncf_number(text, least, most));
      },
      [&field] { return field ? fmt::format("{}", *field) : "auto"; });
}

std::vector<std::size_t> parse_tower_layers(const std::string& text) {
  std::vector<std::size_t> layers;
  if (says_auto(text)) return layers;
  for (const std::string& size : SettingTable::split_list(text)) {
    layers.push_back(parse_ncf_number<std::size_t>(size, 1, kWidestLayer));
  }
  if (layers.size() < 2 || layers.size() > kMostLayers || layers[0] % 2 != 0) {
    throw UsageError(
        fmt::format("expected auto, or 2 to {} sizes of which the first is even, such as 64,32,16,8", kMostLayers));
  }
  return layers;
}

}  // namespace

void NcfSettings::bind(SettingTable& table) {
  table.add_choice("ncf.model", model,
                   {{"mf", NcfModel::kMf},
                    {"gmf", NcfModel::kGmf},
                    {"mlp", NcfModel::kMlp},
                    {"neumf", NcfModel::kNeumf},
                    {"off", NcfModel::kOff}});
  table.add_choice("ncf.loss", loss,
                   {{"pointwise", NcfLoss::kPointwise},
                    {"bpr", NcfLoss::kBpr},
                    {"margin", NcfLoss::kMargin},
                    {"contrastive", NcfLoss::kContrastive}});
  table.add_choice("ncf.optimizer", optimizer,
                   {{"adagrad", NcfOptimizer::kAdagrad}, {"sgd", NcfOptimizer::kSgd}, {"adam", NcfOptimizer::kAdam}});
  const NcfSettings plain, tower{.model = NcfModel::kNeumf};
  const auto rate_of = [](NcfOptimizer each) { return NcfSettings{.optimizer = each}.rate_or_auto(); };
  add_number_or_auto<std::size_t>(
      table, "ncf.factors", factors, 1, kMostFactors,
      fmt::format("{}, and {} with a tower", plain.factors_or_auto(), tower.factors_or_auto()));
  table.add_custom(
      "ncf.layers",
      fmt::format("2 to {} sizes of up to {}, the first even, or `auto`: `{}` for {} factors, and in proportion",
                  kMostLayers, kWidestLayer, fmt::join(tower.layers_or_auto(), ","), tower.factors_or_auto()),
      [this](const std::string& text) { layers = parse_tower_layers(text); },
      [this] { return layers.empty() ? "auto" : fmt::format("{}", fmt::join(layers, ",")); });
  add_number_or_auto(table, "ncf.rate", rate, 1e-6, 10.0,
                     fmt::format("{} for `adagrad`, {} for `sgd`, {} for `adam`", rate_of(NcfOptimizer::kAdagrad),
                                 rate_of(NcfOptimizer::kSgd), rate_of(NcfOptimizer::kAdam)));
  add_number_or_auto(
      table, "ncf.regularization", regularization, 0.0, 1.0,
      fmt::format("{}, and {} with a tower", plain.regularization_or_auto(), tower.regularization_or_auto()));
  table.add("ncf.tower_rate", tower_rate, 0, 1);
  table.add("ncf.margin", margin, 0.001, 10);
  table.add("ncf.negatives", negatives, 1, 64);
  table.add("ncf.replay", replay, 0, 1000);
  table.add("ncf.index_from", index_from, 0, UINT32_MAX);
  table.add("ncf.seed", seed, 0, UINT32_MAX);
}

std::size_t NcfSettings::factors_or_auto() const { return factors.value_or(has_tower() ? 8 : 32); }

std::vector<std::size_t> NcfSettings::layers_or_auto() const {
  if (!layers.empty()) return layers;
  std::vector<std::size_t> halving;
  for (const std::size_t times : {8, 4, 2, 1}) halving.push_back(std::min(times * factors_or_auto(), kWidestLayer));
  return halving;
}

double NcfSettings::rate_or_auto() const {
  if (rate) return *rate;
  if (optimizer == NcfOptimizer::kAdagrad) return 1;
  return optimizer == NcfOptimizer::kSgd ? 0.02 : 0.003;
}

double NcfSettings::regularization_or_auto() const { return regularization.value_or(has_tower() ? 0.025 : 0.005); }

}  // namespace freshet
