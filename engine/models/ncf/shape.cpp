#include "engine/models/ncf/shape.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/models/ncf/optimizer.h"

namespace freshet::neural {

Shape::Shape(const NcfSettings& settings)
    : factors(settings.model == NcfModel::kMlp ? 0 : settings.factors_or_auto()),
      layers(settings.has_tower() ? settings.layers_or_auto() : std::vector<std::size_t>()),
      weighs_factors(settings.model == NcfModel::kGmf || settings.model == NcfModel::kNeumf),
      by_distance(settings.loss == NcfLoss::kContrastive),
      optimizer(settings.optimizer),
      tower_inputs(has_tower() ? layers[0] / 2 : 0),
      tower_at(whole_lanes(factors)),
      bias_at(tower_at + whole_lanes(tower_inputs)),
      gradient_size(bias_at + kLanes),
      row_size(bias_at + 1 + RowOptimizer::state_size(optimizer, bias_at + 1)) {}

std::string Shape::signature() const {
  return fmt::format("factors={} layers={} weighs={} distance={} optimizer={}", factors, fmt::join(layers, ","),
                     weighs_factors, by_distance, static_cast<int>(optimizer));
}

void Shape::randomize(float* row, Random& random) const {
  const auto fill = [&random](float* embedding, std::size_t size) {
    constexpr double kLength = 0.1;
    for (std::size_t at = 0; at < size; ++at) {
      embedding[at] = static_cast<float>((2 * random.unit() - 1) * kLength * std::sqrt(3 / static_cast<double>(size)));
    }
  };
  fill(row, factors);
  fill(row + tower_at, tower_inputs);
}

}  // namespace freshet::neural
