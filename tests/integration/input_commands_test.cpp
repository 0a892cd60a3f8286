#include <gmock/gmock.h>

#include "connectors/kafka/event_producer.h"
#include "connectors/kafka/mock_cluster.h"
#include "connectors/kafka/producer.h"
#include "tests/support/process.h"
#include "tests/support/scratch_dir.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

TEST(InputCommands, AGeneratedLogReplaysAlikeAsJsonAndAsCsv) {
  const Words generate = {"generate", "--events", "300", "--seed", "5"}, replay = {"replay", "-", "--out", "-"};
  const Outcome json = run_freshet(replay, run_freshet(generate).out);
  const Outcome csv = run_freshet(replay, run_freshet(generate + Words{"--csv"}).out);
  EXPECT_EQ(json.status, 0) << json.err;
  EXPECT_THAT(json.out, HasSubstr("recommendations"));
  EXPECT_EQ(json.out, csv.out);
}

TEST(InputCommands, WhatInspectSuggestsMakesALogReplay) {
  const std::string log = "kunde;artikel;datum\n1;2;01/02/2024\n1;3;31/01/2024\n";
  const Outcome refused = run_freshet({"replay", "-"}, log);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("input.user"));

  Words replay = {"replay", "-"};
  std::istringstream report(run_freshet({"inspect", "-"}, log).out);
  for (std::string word, setting; report >> word;) {
    if (word == "--set" && report >> setting) replay = replay + Words{word, setting};
  }
  EXPECT_THAT(replay, ::testing::Contains("input.dates=day_first"));
  const Outcome mended = run_freshet(replay, log);
  EXPECT_EQ(mended.status, 0) << mended.err;
}

TEST(InputCommands, AnErasureWithoutATimeIsDoubtedUnlessTheLogHasNone) {
  const auto warns = [](const std::string& rows) {
    return run_freshet({"replay", "-"}, "user,item,type,time\n" + rows).err.find("brings the person back") !=
           std::string::npos;
  };
  EXPECT_TRUE(warns("kim,,delete_user,\n"));
  EXPECT_TRUE(warns("kim,,delete_user,\nkim,cup,view,5\n"));
  EXPECT_FALSE(warns("kim,cup,view,\nkim,,delete_user,\n"));
  EXPECT_FALSE(warns("kim,cup,view,5\nkim,,delete_user,6\n"));
}

TEST(InputCommands, InspectSamplesATopic) {
  const MockCluster cluster{KafkaSettings()};
  EventProducer producer(cluster.access(), {});
  for (const char* type : {"view", "hover", "view"}) producer.send({Action::kInteract, "ann", "cup", type});
  producer.flush();
  const Outcome outcome = run_freshet({"inspect", "--brokers", cluster.access().brokers, "--sample", "2"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("2 records: 1 accepted, 0 left out, 1 rejected"));
  EXPECT_THAT(outcome.out, HasSubstr("--set weights.hover=0"));
  EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("auto.create")));
}

TEST(InputCommands, ResendSendsOnlyTheLettersThatCanNowBeRead) {
  const MockCluster cluster{KafkaSettings()};
  const KafkaAccess& access = cluster.access();
  KafkaProducer producer(access, kMiB, [] {});
  const auto post = [&](const char* value, const std::string& topic) {
    producer.send(access.settings.dead_letters, "key", value,
                  {{"freshet.topic", topic}, {"freshet.timestamp", "1700000000000"}});
  };
  post(R"({"who":"ann","item":"cup"})", access.settings.inputs[0]);
  post(R"({"item":"cup"})", access.settings.inputs[0]);
  post(R"({"who":"bob","item":"cup"})", "another");
  while (producer.unacknowledged() > 0) producer.poll(10);

  const Words at = {"--brokers", access.brokers, "--set", "input.user=who"};
  const Outcome resent = run_freshet(Words{"resend"} + at);
  EXPECT_EQ(resent.status, 3);
  EXPECT_THAT(resent.err, HasSubstr("still bad, and not sent: 1 letter"));
  const std::string report = run_freshet(Words{"inspect"} + at).out;
  EXPECT_THAT(report, HasSubstr("1 record: 1 accepted"));
  EXPECT_THAT(report, HasSubstr(R"({"user":"ann","item":"cup","time":"2023-11-14T22:13:20Z"})"));
}

TEST(InputCommands, APrintedPresetIsASettingsFile) {
  const ScratchDir dir;
  const std::string config = dir.write("ga4.toml", run_freshet({"preset", "ga4"}).out);
  const Outcome outcome = run_freshet({"replay", "-", "--config", config},
                                      R"({"event_name":"view_item","user_id":1,"items":[{"item_id":2}]})");
  EXPECT_THAT(outcome.err, HasSubstr("1 user, 1 item, 1 cell"));
}

TEST(InputCommands, ReplayWarnsOfWhatIsProbablyMisread) {
  const ScratchDir dir;
  const Outcome outcome = run_freshet({"replay", dir.write("a.csv", "user,item,click,shop,op\n1,2,0,a,I\n1,3,1,a,D\n"),
                                       dir.write("b.jsonl", R"({"user":1,"item":4})"), "--set", "input.filter=shop=a",
                                       "--items", dir.write("items.csv", "id,price\n02,5\n")});
  for (const char* text : {"input.outcome", "input.deleted=op=d", "b.jsonl gives no event", "price (number)",
                           "describes 0 of the log's 2 items"})
    EXPECT_THAT(outcome.err, HasSubstr(text));
}

TEST(InputCommands, BadRowsAreNamedAtFirstAndThenCounted) {
  std::string log = "user,item,rating\n1,2,5\n";
  for (int row = 0; row < 100; ++row) log += "1,3,good\n";
  const Outcome outcome = run_freshet({"replay", "-"}, log + "1,,5\n");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("stdin, line 3: the rating 'good'"));
  EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("line 50")));
  EXPECT_THAT(outcome.err, HasSubstr("line 103: there is no item"));
  EXPECT_THAT(outcome.err, HasSubstr("101 rows rejected: 100 bad_rating, 1 missing_field"));
}

}  // namespace
}  // namespace freshet::testing
