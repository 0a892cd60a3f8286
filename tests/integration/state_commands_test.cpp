#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "state/rocks_store.h"
#include "tests/support/process.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

// Small enough to work out by hand.
constexpr std::string_view kWorkedExample = "user,item,rating\n1,x,5\n1,y,4\n2,x,3\n2,y,1\n3,x,4\n3,y,4\n4,x,2\n";

class StateCommands : public ::testing::Test {
 protected:
  Outcome on_state(const Words& arguments, const std::string& input = "") {
    return run_freshet(arguments + Words{"--state", dir / "state"}, input);
  }

  ScratchDir dir;
  std::string example = dir.write("example.csv", kWorkedExample);
};

TEST_F(StateCommands, EachSimilarityGivesTheDocumentedScoreAfterARebuild) {
  ASSERT_EQ(on_state({"replay", example}).status, 0);
  EXPECT_THAT(on_state({"query", "similar", "x"}).out, HasSubstr(R"("score":0.2132)"));
  const std::map<std::string, std::string> scores = {{"cosine", "0.92387"},
                                                     {"jaccard", "0.75,"},
                                                     {"msd", "0.375,"},
                                                     {"pearson", "0.866025"},
                                                     {"cosine_corated", "0.96011"}};
  for (const auto& [similarity, score] : scores) {
    const Outcome rebuilt =
        on_state({"replay", "-", "--set", "neighbors.similarity=" + similarity, "--set", "neighbors.shrink=0"});
    EXPECT_THAT(rebuilt.err, HasSubstr("rebuilding"));
    EXPECT_THAT(on_state({"dump", "--kind", "item_neighbors"}).out, HasSubstr(R"({"id":"y","score":)" + score));
    EXPECT_EQ(on_state({"verify"}).status, 0);
  }
}

TEST_F(StateCommands, QueriesAndPredictionsNeedNoSettings) {
  ASSERT_EQ(on_state({"replay", example, "--set", "predict.method=basic", "--set", "predict.similarity=msd"}).status,
            0);
  EXPECT_THAT(on_state({"query", "recommend", "4"}).out, HasSubstr(R"("id":"y")"));
  EXPECT_THAT(on_state({"query", "recommend", "stranger"}).out, HasSubstr(R"("kind":"trending")"));
  EXPECT_THAT(on_state({"query", "peers", "1"}).out, HasSubstr(R"("support":2)"));
  EXPECT_THAT(on_state({"query", "predict", "4", "y"}).out, HasSubstr(R"("votes":[{"id":"x")"));
  EXPECT_THAT(on_state({"predict", "-"}, "user,item\n4,y\nstranger,nothing\n").out,
              ::testing::MatchesRegex(R"(.*"item":"y","rating":2,"score":-?[0-9].*"rating":null,"score":null.*)"));
  EXPECT_THAT(on_state({"dump", "--kind", "user_embeddings"}).out, HasSubstr(R"("vector":[)"));
}

TEST_F(StateCommands, MistakesAreNamedAndLoseNothing) {
  const auto fails = [](int status, const std::string& text) {
    return ::testing::AllOf(::testing::Field(&Outcome::status, status),
                            ::testing::Field(&Outcome::err, HasSubstr(text)));
  };
  EXPECT_THAT(on_state({"dump", "--kind", "trending"}), fails(1, dir / "state"));
  EXPECT_THAT(on_state({"replay", example, "--out", example}), fails(2, "overwrite"));
  EXPECT_EQ(dir.read("example.csv"), kWorkedExample);
  EXPECT_THAT(on_state({"replay", example, "--out", "/dev/full"}), fails(1, "No space"));
  EXPECT_THAT(on_state({"replay", example, "-"}, "user,item,rating\n5,x,good\n"), fails(3, "line 2"));
  EXPECT_THAT(on_state({"replay", example, "--set", "window=1d"}), fails(2, "--allow-discard"));
  EXPECT_THAT(on_state({"query", "similar", "z"}), fails(1, "no item 'z'"));
  EXPECT_THAT(run_freshet({"reply"}), fails(2, "did you mean 'replay'"));
  EXPECT_THAT(on_state({"dump", "--kind", "trending"}).out, HasSubstr(R"("seq":8,)"));
}

TEST_F(StateCommands, AForgottenSettingDoesNotDiscardATrainedModel) {
  ASSERT_EQ(on_state({"replay", example}).status, 0);
  ASSERT_EQ(on_state({"train", "--epochs", "1", "--set", "ncf.model=gmf"}).status, 0);
  const std::string trained = on_state({"dump", "--kind", "item_embeddings"}).out;
  EXPECT_THAT(on_state({"replay", example, "--allow-discard"}).err, HasSubstr("no longer given: ncf.model=gmf"));
  for (const Words& command : {Words{"replay", example}, Words{"train", "--epochs", "1"}})
    EXPECT_THAT(on_state(command + Words{"--set", "ncf.model=mf"}).err, HasSubstr("--allow-discard"));
  EXPECT_EQ(on_state({"dump", "--kind", "item_embeddings"}).out, trained);
  EXPECT_THAT(on_state({"train", "--epochs", "1", "--set", "sequence.hidden=16"}).err, HasSubstr("--allow-discard"));
  EXPECT_EQ(on_state({"train", "--epochs", "1", "--set", "ncf.model=mlp", "--allow-discard"}).status, 0);
  EXPECT_EQ(on_state({"replay", example, "--set", "ncf.model=mf", "--allow-discard"}).status, 0);
}

TEST_F(StateCommands, AReplayThatUsesNoRecordFailsAndMakesNoState) {
  const std::string log = dir.write("log.csv", "user,item,type\nann,cup,view\nbob,,view\n");
  for (const auto& [setting, cause] : {std::pair{"input.filter=type=track", "Check input.filter"},
                                       std::pair{"weights.view=0", "Check weights.view=0"}}) {
    const Outcome outcome = on_state({"replay", log, "--set", setting});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(dir / "state"));
  }
  EXPECT_EQ(
      on_state({"replay", "-", "--set", "weights.view=0"}, "user,item,type\nann,cup,view\nann,cup,delete\n").status, 0);
}

TEST_F(StateCommands, EventsThatTheWindowHasPassedAreReported) {
  const Words replay = {"replay", "-", "--set", "window=30d"};
  const std::string log = "user,item,time\nann,a,2024-06-01\nann,b,2024-01-01\nann,c,2024-01-02\n";
  EXPECT_THAT(on_state(replay, log).err, ::testing::Not(HasSubstr("too old")));
  EXPECT_THAT(on_state(replay, log).err, HasSubstr("dropped 2 events as too old: window=30d"));
}

TEST_F(StateCommands, EventsJustAfterAnErasureAreReported) {
  const std::string log = "user,item,type,time\nann,,delete_user,1000\nann,a,view,1600\nbob,a,view,9000\n";
  EXPECT_THAT(on_state({"replay", "-"}, log).err, HasSubstr("dropped 1 event in the hour after a delete_user"));
}

TEST_F(StateCommands, ImpressionsThatComeTooLateAreReported) {
  const std::string header = "user,item,type,scenario,time\n";
  EXPECT_THAT(on_state({"replay", "-"}, header + "bob,b,click,home,2024-04-01\n").err,
              ::testing::Not(HasSubstr("out of the report")));
  EXPECT_THAT(on_state({"replay", "-"}, header + "ann,a,impression,home,2024-03-01\nann,a,click,home,2024-03-02\n").err,
              HasSubstr("left 1 event out of the report"));
}

// At the least memory, this log does not fit in the sort's share.
TEST_F(StateCommands, TheOrderOfTheRowsDoesNotMatter) {
  constexpr int kRows = 40'000;
  std::string oldest_first = "user,item,time\n", newest_first = oldest_first;
  const auto row = [](int at) {
    return std::string(200, 'u') + std::to_string(at % 499) + ",i" + std::to_string(at * 7 % 61) + "," +
           std::to_string(1'600'000'000 + at) + "\n";
  };
  for (int at = 0; at < kRows; ++at) {
    oldest_first += row(at);
    newest_first += row(kRows - 1 - at);
  }
  const Words replay = {"replay", "-", "--out", "-"};
  const Outcome expected = run_freshet(replay, oldest_first);
  EXPECT_THAT(expected.out, ::testing::AllOf(HasSubstr(R"("seq":10000,)"), HasSubstr(R"("seq":40000,)")));
  EXPECT_TRUE(run_freshet(replay, newest_first).out == expected.out);
  EXPECT_TRUE(on_state(replay + Words{"--set", "memory=128MiB"}, newest_first).out == expected.out);
}

TEST_F(StateCommands, OnlyACatalogueThatHasChangedWinsOverEvents) {
  const Words load = {"replay", "--items", dir.write("items.csv", "item,available\nx,false\n")};
  ASSERT_EQ(on_state(load).status, 0);
  ASSERT_EQ(on_state({"replay", "-"}, R"({"item":"x","type":"item","available":true})").status, 0);
  ASSERT_EQ(on_state(load).status, 0);
  EXPECT_EQ(on_state({"dump", "--kind", "unavailable"}).out, "");
  dir.write("items.csv", "item,available\nx,false\ny,true\n");
  ASSERT_EQ(on_state(load).status, 0);
  EXPECT_EQ(on_state({"dump", "--kind", "unavailable"}).out, "{\"kind\":\"unavailable\",\"id\":\"x\",\"seq\":1}\n");
}

TEST_F(StateCommands, ACatalogueThatLooksCutShortIsRefusedUntilConfirmed) {
  std::string rows = "item,price\n";
  for (int item = 0; item < 100; ++item) rows += std::to_string(item) + ",1\n";
  ASSERT_EQ(on_state({"replay", "--items", dir.write("items.csv", rows)}).status, 0);
  const Words load = {"replay", "--items", dir.write("items.csv", "item,price\n1,2\n")};
  EXPECT_THAT(on_state(load).err, HasSubstr("lacks 99 of the 100 items"));
  EXPECT_EQ(on_state(load + Words{"--set", "items.partial=true"}).status, 0);
  EXPECT_EQ(on_state({"dump", "--kind", "unavailable"}).out, "");
  EXPECT_EQ(on_state(load + Words{"--allow-discard"}).status, 0);
  EXPECT_THAT(on_state({"dump", "--kind", "unavailable"}).out, HasSubstr(R"("id":"99")"));
}

TEST_F(StateCommands, AFieldSettingThatMatchesNothingIsNamed) {
  const Outcome replayed =
      run_freshet({"replay", "-", "--set", "input.rating=stars"}, R"({"user":"u","item":"x","rating":4})");
  EXPECT_THAT(replayed.err, HasSubstr("input.rating"));
}

TEST_F(StateCommands, AReplayWritesTheSameBytesAtAnyThreadCountAndMemory) {
  const std::string log = dir.write("log.jsonl", run_freshet({"generate", "--events", "20000"}).out);
  const Words replay = {"replay", log, "--out", "-", "--set", "batch.max_events=2000"};
  const Outcome alone = run_freshet(replay + Words{"--set", "threads=1"});
  EXPECT_GT(alone.out.size(), 100'000U);
  EXPECT_TRUE(alone.out == run_freshet(replay + Words{"--set", "threads=3", "--set", "memory=128MiB"}).out);
}

// So many are replayed from a window, and with little memory most lie in the value log.
TEST_F(StateCommands, AReplayOfVeryManyUsersIsExactAndTheSameAtAnyMemory) {
  std::string log = "user,item,time\n";
  std::mt19937 random(1);
  for (int row = 0; row < 600'000; ++row) log += fmt::format("u{},i{},{}\n", row % 280'000, random() % 300, row + 1);
  const std::string path = dir.write("many.csv", log);
  for (const std::string memory : {"2GiB", "128MiB"}) {
    const Outcome replay = run_freshet({"replay", path, "--state", dir / memory, "--out", dir / (memory + ".jsonl"),
                                        "--set", "memory=" + memory, "--set", "recommend.k=1"});
    ASSERT_THAT(replay.err, HasSubstr("280,000 users"));
  }
  EXPECT_TRUE(dir.read("2GiB.jsonl") == dir.read("128MiB.jsonl"));
  EXPECT_EQ(run_freshet({"verify", "--state", dir / "128MiB"}).status, 0);
}

TEST_F(StateCommands, AKillDuringARebuildLeavesTheStateAsItWas) {
  const std::string log = dir.write("log.jsonl", run_freshet({"generate", "--events", "150000"}).out);
  const Words replay = {"replay", log, "--set", "publish.kinds=item_neighbors", "--set", "ncf.model=off"};
  ASSERT_EQ(on_state(replay).status, 0);
  const std::string before = on_state({"dump", "--kind", "item_neighbors"}).out;
  Process rebuild(freshet_command(replay + Words{"--state", dir / "state", "--set", "neighbors.similarity=jaccard"}));
  ASSERT_TRUE(rebuild.says("rebuilding"));
  ASSERT_EQ(rebuild.stop(SIGKILL).status, 128 + SIGKILL);
  EXPECT_TRUE(before == on_state({"dump", "--kind", "item_neighbors"}).out);
  EXPECT_EQ(on_state({"verify"}).status, 0);
}

TEST_F(StateCommands, ABackupOfAnOlderFormatKeepsThatFormat) {
  std::filesystem::copy(FRESHET_SOURCE_DIR "/tests/fixtures/state-1", dir / "state",
                        std::filesystem::copy_options::recursive);
  ASSERT_EQ(on_state({"backup", dir / "backup"}).status, 0);
  std::string format;
  EXPECT_TRUE(open_rocks_store(dir / "backup", StateAccess::kRead, 1 << 20)->get(kStoreFormatKey, format));
  EXPECT_EQ(format, "1");
}

// tests/fixtures/README.md says how these states were made. None of them may ever change.
TEST_F(StateCommands, EveryStoredFormatOpensWhole) {
  const std::string fixtures = FRESHET_SOURCE_DIR "/tests/fixtures/";
  for (const std::string format : {"state-1", "state-2", "state-3"}) {
    std::filesystem::remove_all(dir / "state");
    std::filesystem::remove(dir / "expected");
    std::filesystem::copy(fixtures + format, dir / "state", std::filesystem::copy_options::recursive);
    EXPECT_EQ(on_state({"verify"}).status, 0);
    std::string lists;
    for (const char* kind : {"item_neighbors", "user_neighbors", "unavailable", "item_embeddings", "user_embeddings"}) {
      lists += on_state({"dump", "--kind", kind}).out;
    }
    std::filesystem::copy(fixtures + format + ".jsonl", dir / "expected");
    EXPECT_EQ(lists, dir.read("expected"));

    EXPECT_THAT(on_state({"replay", fixtures + "late-events.csv"}).err, HasSubstr("weights.rsvp=2.5; window=30d"));
    // The markers and the window still act, and a rebuild finds every fact.
    const Outcome late = on_state(
        {"replay", fixtures + "late-events.csv", "--config", fixtures + "settings.toml", "--set", "neighbors.k=2"});
    EXPECT_THAT(late.err, HasSubstr("3 users, 4 items, 9 cells"));
    EXPECT_EQ(on_state({"verify"}).status, 0);
  }
}

TEST_F(StateCommands, AStoredShopKeepsItsOrdersLoginsAndEarnings) {
  const std::string fixtures = FRESHET_SOURCE_DIR "/tests/fixtures/";
  for (const std::string format : {"shop-2", "shop-3"}) {
    SCOPED_TRACE(format);
    std::filesystem::remove_all(dir / "state");
    std::filesystem::remove(dir / "expected");
    std::filesystem::copy(fixtures + format, dir / "state", std::filesystem::copy_options::recursive);
    std::filesystem::copy(fixtures + format + ".jsonl", dir / "expected");
    EXPECT_EQ(on_state({"verify"}).status, 0);
    std::string held;
    for (const char* user : {"u1", "u2"}) held += on_state({"query", "user", user}).out;
    EXPECT_EQ(held + on_state({"dump", "--kind", "item_embeddings"}).out, dir.read("expected"));
    const Outcome report = on_state({"report", "--json"});
    EXPECT_THAT(report.out,
                HasSubstr(R"("scenarios":{"home":{"impressions":1,"clicks":1,"purchases":1,"revenue":19,)"));
    if (format == "shop-2") {
      EXPECT_THAT(report.out,
                  HasSubstr(R"("arms":{"home":{"impressions":0,"clicks":0,"purchases":0,"revenue":0,"users":0)"));
      EXPECT_THAT(report.err, HasSubstr("the experiment new_home starts anew"));
    } else {
      EXPECT_THAT(report.out,
                  HasSubstr(R"("arms":{"home":{"impressions":1,"clicks":1,"purchases":2,"revenue":23,"users":1)"));
    }
    EXPECT_THAT(on_state({"recommend", "-"}, R"({"scenario":"together","items":["mug"],"filter":"organic"})").out,
                HasSubstr(R"("list":[{"id":"tea","score":0.369611,"support":2)"));

    // Its orders take returns, and its logins still lead an erasure to the alias.
    const std::string later = R"({"type":"return","user":"u1","item":"mug","order":"A","quantity":1,"time":1700000100}
      {"alias":"a1","item":"tea","time":1700090000}
      {"type":"delete_user","user":"u1","time":1700090001})";
    EXPECT_THAT(on_state({"replay", "-", "--config", fixtures + "shop.toml"}, later).err, HasSubstr("1 user, 2 items"));
    EXPECT_THAT(on_state({"report", "--json"}).out, HasSubstr(R"("clicks":1,"purchases":1,"revenue":9.5,)"));
    EXPECT_EQ(on_state({"verify"}).status, 0);
  }
}

TEST_F(StateCommands, AForgottenSettingsFileDropsNoExperimentUnlessThatIsConfirmed) {
  const ScratchDir folder;
  const std::string config = folder.write("shop.toml", R"(
      [scenarios.home]
      [scenarios.home_b]
      [experiments.trial]
      scenario = "home"
      arms = { home = 50, home_b = 50 })");
  ASSERT_EQ(on_state({"replay", "-", "--config", config}, "user,item\nann,a\n").status, 0);
  const auto refused = on_state({"replay", "-"}, "user,item\nbob,a\n");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("runs experiments.trial, which"));
  EXPECT_THAT(on_state({"report"}).out, HasSubstr("trial"));
  ASSERT_EQ(on_state({"replay", "-", "--allow-discard"}, "user,item\nbob,a\n").status, 0);
  EXPECT_THAT(on_state({"report"}).out, ::testing::Not(HasSubstr("trial")));
}

}  // namespace
}  // namespace freshet::testing
