#include "app/settings/settings.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "app/reference/settings_page.h"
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
                                                       {"cluster.session=1s", "from 2s to 30m"},
                                                       {"kafka.clinet.acks=1", "kafka.client.NAME"},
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
  EXPECT_THAT([&] { gather_settings(dir / "", {}); }, refuses_settings_with("directory"));
  EXPECT_THAT([&] { gather_settings(dir.write("log", std::string(5 * kMiB, '#')), {}); },
              refuses_settings_with("too large"));
}

TEST(Settings, ATypeMayGoByASynonym) { EXPECT_NO_THROW(Settings::from({{"recommend.repeat_after.buy", "1d"}})); }

TEST(Settings, ComeFromAPipeToo) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::string text = "\xEF\xBB\xBF[neighbors]\r\nk = 5";
  ASSERT_EQ(write(ends[1], text.data(), text.size()), std::ssize(text));
  close(ends[1]);
  EXPECT_EQ(gather_settings("/dev/fd/" + std::to_string(ends[0]), {}), (SettingValues{{"neighbors.k", "5"}}));
  close(ends[0]);
}

TEST(SettingsPage, IsTheOneInTheDocs) {
  std::ostringstream committed;
  committed << std::ifstream(FRESHET_SOURCE_DIR "/docs/settings.md").rdbuf();
  EXPECT_EQ(committed.str(), settings_page()) << "run: build/release/freshet settings >docs/settings.md";
}

TEST(SettingsPage, TakesDefaultsAndRangesFromTheParserAndNeedsOneMeaningForEach) {
  std::size_t size = 7, unset = 0;
  SettingTable table;
  table.add("size", size, 2, 9);
  table.add("unset", unset, 1, 3);
  EXPECT_EQ(settings_page("# All\n= unset: a|b\n= size: How many", table.entries()),
            "# All\n| Name | Default | Values | Meaning |\n|---|---|---|---|\n"
            "| `unset` |  | 1 to 3 | a\\|b |\n| `size` | `7` | 2 to 9 | How many |\n");
  const std::map<std::string, std::string> mistakes = {{"= size: a", "does not describe unset"},
                                                       {"= size: a\n= unset: ", "does not describe unset"},
                                                       {"= size: a\n= unset: b\n= size: c", "size twice"},
                                                       {"= size: a\n= unset: b\n= gone: c", "no setting"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { settings_page(mistake.first, table.entries()); },
                ::testing::ThrowsMessage<FatalError>(::testing::HasSubstr(mistake.second)));
  }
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
