#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "engine/base/matrix_product.h"
#include "engine/base/random.h"
#include "engine/base/wide.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

// Calls `work` with each vector code that this processor has.
void for_each_vector_code(const std::function<void()>& work) {
  for (const VectorCode code : {VectorCode::kPortable, VectorCode::kAvx2, VectorCode::kAvx512}) {
    if (code > best_vector_code()) return;
    vector_code = code;
    work();
  }
}

TEST(VectorCode, EachGivesTheSameLists) {
  for (const SettingValues& values :
       {SettingValues(), {{"ncf.model", "neumf"}, {"sequence.hidden", "16"}, {"sequence.factors", "48"}}}) {
    std::set<std::string> transcripts;
    for_each_vector_code([&] {
      TestEngine engine(values);
      engine.stream(random_events(3, 400, 20, 90));
      transcripts.insert(engine.output.transcript);
    });
    EXPECT_EQ(transcripts.size(), 1U);
    EXPECT_GT(transcripts.begin()->size(), 10'000U);
  }
}

TEST(VectorCode, AProductOfAnyShapeIsThePlainOne) {
  Random random{1};
  for (int trial = 0; trial < 40; ++trial) {
    const std::size_t rows = 1 + random.below(11), inners = 1 + random.below(9), columns = 1 + random.below(100);
    std::vector<float> left(rows * inners), right(inners * columns), transposed(right.size()),
        expected(rows * columns, 1);
    for (std::vector<float>* matrix : {&left, &right})
      std::ranges::generate(*matrix, [&] { return static_cast<float>(random.unit()); });
    transpose(right.data(), inners, columns, transposed.data());
    for (std::size_t at = 0; at < expected.size(); ++at) {
      for (std::size_t inner = 0; inner < inners; ++inner)
        expected[at] += left[inner * rows + at / columns] * transposed[at % columns * inners + inner];
    }
    for_each_vector_code([&] {
      std::vector<float> product(expected.size(), 1);
      add_product({left.data(), 1, rows}, right.data(), rows, inners, columns, product.data());
      EXPECT_EQ(product, expected);
    });
  }
}

TEST(VectorCode, TheExponentialHasAFloatsPrecision) {
  for (int step = -800; step <= 800; ++step) {
    const float exponent = static_cast<float>(step) / 10;
    EXPECT_NEAR(Wide<PortableRegister>(exponent).exp().greatest() / std::exp(double{exponent}), 1, 1e-6);
  }
}

}  // namespace
}  // namespace freshet::testing
