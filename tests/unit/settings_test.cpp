#include "app/settings.h"

#include <gmock/gmock.h>

#include "engine/base/errors.h"
#include "tests/support/scratch_dir.h"

namespace freshet::testing {
namespace {

auto refuses_settings_with(const std::string& text) {
  return ::testing::ThrowsMessage<UsageError>(::testing::HasSubstr(text));
}

TEST(Settings, FlagsBeatVariablesWhichBeatTheFile) {
  const ScratchDir dir;
  const std::string file = dir.write("freshet.toml", R"(
    window = "90d"
    publish.kinds = ["trending", "user_neighbors"]
    [neighbors]
    k = 5
    min_support = 5
    shrink = 2.5
    [weights]
    "Product Viewed" = 3
  )");
  setenv("FRESHET_NEIGHBORS_K", "6", 1);
  setenv("FRESHET_NEIGHBORS_MIN_SUPPORT", "6", 1);
  setenv("FRESHET_WEIGHTS_PRODUCT_VIEWED", "4", 1);
  setenv("FRESHET_SERVICE_HOST", "set by Kubernetes", 1);
  const SettingValues values = gather_settings(file, {"neighbors.k=7"});
  for (const char* name : {"FRESHET_NEIGHBORS_K", "FRESHET_NEIGHBORS_MIN_SUPPORT", "FRESHET_WEIGHTS_PRODUCT_VIEWED",
                           "FRESHET_SERVICE_HOST"})
    unsetenv(name);

  const EngineSettings engine = Settings::from(values).engine;
  EXPECT_EQ(engine.neighbors.k, 7U);
  EXPECT_EQ(engine.neighbors.min_support, 6U);
  EXPECT_EQ(engine.neighbors.shrink, 2.5);
  EXPECT_EQ(engine.window, 90 * kDay);
  EXPECT_EQ(engine.types.weight(engine.types.canonical("PRODUCT viewed").value()), 400);
  EXPECT_THAT(engine.published_kinds, ::testing::ElementsAre(ListKind::kUserNeighbors, ListKind::kTrending));
}

TEST(Settings, AMistakeIsNamedWithItsRemedy) {
  const std::map<std::string, std::string> mistakes = {{"neighbours.k=3", "did you mean 'neighbors.k'"},
                                                       {"neighbors.k=0", "from 1 to 1000"},
                                                       {"neighbors.k=2.5", "whole number"},
                                                       {"neighbors.similarity=cos", "cosine, jaccard"},
                                                       {"window=90", "such as 90d"},
                                                       {"memory=1MiB", "at least 128MiB"},
                                                       {"weights.delete=1", "has no weight"},
                                                       {"ratings.scale=5,1", "such as 1,5"},
                                                       {"recommend.repeat_after.veiw=1d", "no such type"},
                                                       {"window", "NAME=VALUE"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { Settings::from(gather_settings("", {mistake.first})); }, refuses_settings_with(mistake.second));
  }
  const ScratchDir dir;
  EXPECT_THAT([&] { gather_settings(dir.write("bad.toml", "\nwindow = 90d"), {}); }, refuses_settings_with("line 2"));
  EXPECT_THAT([&] { gather_settings(dir / "missing.toml", {}); }, refuses_settings_with("missing.toml"));
}

TEST(Settings, WhatAStateRemembersReadsBackTheSame) {
  const SettingValues given = {{"window", "36h"},
                               {"weights.rsvp", "0.25"},
                               {"ratings.scale", "-10,10"},
                               {"recommend.repeat_after.view", "0"},
                               {"publish.kinds", "none"}};
  const SettingValues remembered = EngineSettings::from(given).values();
  EXPECT_THAT(remembered, ::testing::IsSupersetOf(given));
  EXPECT_EQ(EngineSettings::from(remembered).values(), remembered);
}

}  // namespace
}  // namespace freshet::testing
