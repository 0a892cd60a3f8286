#include <cmath>

#include "engine/models/ncf/network.h"
#include "tests/unit/ncf/ncf_rig.h"

namespace freshet::neural {
namespace {

using testing::ModelAndLoss;

// Two users with random rows, on sizes that are no multiples of a lane.
struct SmallNetwork {
  static constexpr std::size_t kSamples = 11;

  SmallNetwork(const std::string& model, const std::string& loss)
      : settings(testing::ncf_settings({{"model", model}, {"loss", loss}, {"factors", "5"}, {"layers", "6,9,4"}})),
        shape(settings),
        network(shape, {settings.loss, 1.5F}, random),
        rows(kSamples + 2, std::vector<float>(shape.row_size)) {
    random = {3};
    for (std::vector<float>& row : rows) {
      for (const std::size_t at : learned_places()) row[at] = static_cast<float>(random.unit() - 0.5);
    }
    batch.groups = {{rows[kSamples].data(), 0, 2, 7}, {rows[kSamples + 1].data(), 7, 8, kSamples}};
    for (std::size_t n = 0; n < kSamples; ++n) {
      batch.items.push_back(rows[n].data());
      batch.confidences.push_back(static_cast<float>(1 + n % 3));
    }
  }

  std::vector<std::size_t> learned_places() const {
    std::vector<std::size_t> places{shape.bias_at};
    for (std::size_t at = 0; at < shape.factors; ++at) places.push_back(at);
    for (std::size_t at = 0; at < shape.tower_inputs; ++at) places.push_back(shape.tower_at + at);
    return places;
  }

  void expect_gradients_match_differences(bool halves_apart) {
    for (float& weight : network.shared_weights()) weight += static_cast<float>(0.3 * random.unit());
    Workspace exact;
    network.differentiate(batch, exact, {.halves_apart = halves_apart});
    double total = 0;
    const auto check = [&](float& weight, float gradient) {
      constexpr float kStep = 0x1p-10F;
      const auto loss_at = [&](float shift) {
        const float before = std::exchange(weight, weight + shift);
        const double loss = network.differentiate(batch, work, {false, true, halves_apart});
        weight = before;
        return loss;
      };
      const double here = loss_at(0), left = (here - loss_at(-kStep)) / kStep, right = (loss_at(kStep) - here) / kStep;
      // Beside the kink of a ReLU or a hinge, only one side is the slope.
      const double tolerance = 0.01 + 0.005 * std::abs(gradient);
      EXPECT_GE(gradient, std::min(left, right) - tolerance);
      EXPECT_LE(gradient, std::max(left, right) + tolerance);
      total += std::abs(gradient);
    };
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const float* gradient = row < kSamples ? &exact.item_gradients[row * shape.gradient_size]
                                             : &exact.user_gradients[(row - kSamples) * shape.gradient_size];
      for (const std::size_t at : learned_places()) check(rows[row][at], gradient[at]);
    }
    for (std::size_t at = 0; at < network.shared_weights().size(); ++at) {
      check(network.shared_weights()[at], exact.shared_gradients[at]);
    }
    EXPECT_GT(total, 5) << "gradients near zero would prove nothing";
  }

  std::vector<float> scores() {
    const float* all = network.score(batch, work);
    return {all, all + kSamples};
  }

  NcfSettings settings;
  Shape shape;
  Random random{1};
  Network network;
  std::vector<std::vector<float>> rows;  // The items, then the users.
  MiniBatch batch;
  Workspace work;
};

class NcfGradients : public ::testing::TestWithParam<ModelAndLoss> {};

TEST_P(NcfGradients, MatchFiniteDifferences) {
  const auto [model, loss] = GetParam();
  SmallNetwork(model, loss).expect_gradients_match_differences(false);
  if (model == "neumf") SmallNetwork(model, loss).expect_gradients_match_differences(true);
}

INSTANTIATE_TEST_SUITE_P(All, NcfGradients, testing::every_model_and_loss(), testing::model_and_loss_name);

TEST(NcfNetwork, MfIsAProductWithBiasesOrADistance) {
  SmallNetwork by_product("mf", "bpr"), by_distance("mf", "contrastive");
  const std::vector<float>&item = by_product.rows[0], &user = by_product.rows[SmallNetwork::kSamples];
  double product = user[by_product.shape.bias_at] + item[by_product.shape.bias_at], squares = 0;
  for (std::size_t at = 0; at < 5; ++at) {
    product += user[at] * item[at];
    squares += std::pow(user[at] - item[at], 2);
  }
  EXPECT_NEAR(by_product.scores()[0], product, 1e-5);
  EXPECT_NEAR(by_distance.scores()[0], -std::sqrt(squares), 1e-5);
}

TEST(NcfNetwork, GmfWithUnitOutputWeightsIsMf) {
  for (const char* loss : {"pointwise", "bpr", "margin", "contrastive"}) {
    SmallNetwork mf("mf", loss), gmf("gmf", loss);
    std::ranges::fill(gmf.network.shared_weights(), 1);
    EXPECT_EQ(gmf.scores(), mf.scores());
    gmf.network.shared_weights()[2] = 0.5;
    EXPECT_NE(gmf.scores(), mf.scores());
  }
}

TEST(NcfNetwork, LossesFollowTheirFormulas) {
  const MiniBatch batch{.groups = {{nullptr, 0, 1, 3}}, .items = {nullptr, nullptr, nullptr}, .confidences = {2, 0, 0}};
  const std::vector<float> scores{-0.5F, -0.25F, -3};
  const auto value = [&](NcfLoss kind) { return Loss{kind, 1}.value(batch, scores.data()); };
  const auto logistic = [](double x) { return 1 / (1 + std::exp(-x)); };
  EXPECT_NEAR(value(NcfLoss::kPointwise),
              -2 * std::log(logistic(-0.5)) - std::log(1 - logistic(-0.25)) - std::log(1 - logistic(-3)), 1e-5);
  EXPECT_NEAR(value(NcfLoss::kBpr), -2 * std::log(logistic(-0.25)) - 2 * std::log(logistic(2.5)), 1e-5);
  EXPECT_NEAR(value(NcfLoss::kMargin), 2 * 1.25, 1e-5);
  EXPECT_NEAR(value(NcfLoss::kContrastive), 2 * 0.5 + 0.75, 1e-5);
}

}  // namespace
}  // namespace freshet::neural
