#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace freshet::testing {
namespace {

TEST(Examples, ThePackagedConfigurationLoads) {
  const Outcome outcome =
      run_freshet({"replay", "-", "--config", FRESHET_SOURCE_DIR "/packaging/freshet.toml"}, "user,item\nann,tent\n");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

}  // namespace
}  // namespace freshet::testing
