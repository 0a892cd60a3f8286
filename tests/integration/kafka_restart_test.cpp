#include "tests/integration/kafka_fixture.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

TEST(KafkaRestart, StopsAndKillsMidStreamLeaveTheTopicExact) {
  KafkaScene scene;
  for (const int signal : {SIGTERM, SIGKILL, SIGINT, SIGKILL, SIGKILL}) {
    const std::int64_t published = scene.topics.size(scene.topics.output), fed = scene.topics.size(scene.topics.input);
    Process service(scene.service({"--set", "checkpoint.interval=300ms"}));
    Process sender(freshet_command(Words{"send", scene.next_log(1000), "--rate", "100"} + scene.topics.flags()));
    ASSERT_TRUE(service.says("publishing to")) << service.err();
    ASSERT_TRUE(eventually([&] {
      return scene.topics.size(scene.topics.input) > fed + 120 &&
             scene.topics.size(scene.topics.output) > published + 100;
    }));
    const Outcome outcome = service.stop(signal);
    EXPECT_EQ(outcome.status, signal == SIGKILL ? 128 + SIGKILL : 0) << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("prove gone"))) << "the same state need not wait for its own lease";
    ASSERT_TRUE(sender.running()) << "the stream had ended";
    sender.stop(SIGKILL);
    // What the sender had sent goes again, and changes nothing.
    scene.sent.resize(scene.sent.size() - 1000);
    scene.send(1000);
  }
  EXPECT_TRUE(scene.drains_exactly());
  EXPECT_EQ(scene.stored_seq(), scene.topics.size(scene.topics.input));
  EXPECT_EQ(scene.topics.committed_by_group(), scene.topics.size(scene.topics.input));

  const std::int64_t published = scene.topics.size(scene.topics.output);
  EXPECT_TRUE(scene.drains_exactly());
  EXPECT_EQ(scene.topics.size(scene.topics.output), published) << "a clean restart has nothing to publish";
}

TEST(KafkaRestart, ABackfillReachesTheTopicAndOldKeysAreCorrected) {
  KafkaScene scene;
  const auto backfill = [&] {
    return run_freshet(Words{"replay", scene.next_log(500), "--state", scene.dir / "state"} + scene.engine_flags())
        .status;
  };
  scene.topics.create(scene.topics.output, {{"cleanup.policy", "compact"}});
  scene.topics.produce(scene.topics.output,
                       {{"item_neighbors:left-over", R"({"list":[{"id":"x","score":1,"support":1}]})"}});
  ASSERT_EQ(backfill(), 0);
  scene.send(100);
  EXPECT_TRUE(scene.drains_exactly());
  ASSERT_EQ(backfill(), 0);
  EXPECT_TRUE(scene.drains_exactly());

  scene.topics.output += "-new";
  EXPECT_TRUE(scene.drains_exactly({"--republish"}));
  scene.topics.remove(scene.topics.output);
  EXPECT_TRUE(scene.drains_exactly());
}

TEST(KafkaRestart, ARestoredBackupCatchesUpErasuresIncluded) {
  KafkaScene scene;
  scene.send(600);
  const std::string user = "someone-to-forget";
  const auto send_event = [&](const Event& event) {
    scene.topics.produce(scene.topics.input, {{user, encode_event(scene.sent.emplace_back(event))}});
  };
  send_event({.user = user, .item = "i1", .time = scene.sent.back().time});
  Process service(scene.service({"--set", "checkpoint.interval=100ms", "--set", "erasure.deadline=1s"}));
  ASSERT_TRUE(eventually([&] { return scene.stored_seq() == 601; })) << service.err();
  ASSERT_EQ(run_freshet({"backup", scene.dir / "backup", "--state", scene.dir / "state"}).status, 0);
  EXPECT_TRUE(is_refused(scene.drain(), {"in use"}));
  EXPECT_TRUE(
      is_refused(run_freshet({"restore", scene.dir / "backup", "--state", scene.dir / "state"}), {"not empty"}));

  const auto files_hold_user = [&](const std::string& state) {
    return Process({"grep", "-rqaF", user, scene.dir / state}).wait().status == 0;
  };
  ASSERT_TRUE(files_hold_user("state"));
  send_event({.action = Action::kDeleteUser, .user = user, .time = scene.sent.back().time});
  scene.send(600);
  EXPECT_TRUE(eventually([&] { return !files_hold_user("state"); }));
  EXPECT_TRUE(scene.becomes_exact());
  ASSERT_TRUE(service.running());
  EXPECT_EQ(service.stop(SIGTERM).status, 0);

  const auto lists_of_user = [&] {
    return std::ranges::count_if(scene.topics.read(scene.topics.output), [&](const StoredRecord& record) {
      return record.value && record.key == "recommendations:" + user;
    });
  };
  const auto before = lists_of_user();
  ASSERT_EQ(run_freshet({"restore", scene.dir / "backup", "--state", scene.dir / "restored"}).status, 0);
  EXPECT_EQ(scene.stored_seq("restored"), 601);
  EXPECT_TRUE(scene.drains_exactly({}, "restored"));
  EXPECT_EQ(lists_of_user(), before) << "the erased user's list came back for a while";
  EXPECT_FALSE(files_hold_user("restored"));
}

TEST(KafkaRestart, RewindReadsEventsThatWereIgnored) {
  KafkaScene scene;
  scene.send(400);
  ASSERT_EQ(scene.drain({"--set", "weights.view=0"}).status, 0);
  ASSERT_THAT(scene.differences(), Not(IsEmpty()));
  EXPECT_TRUE(scene.drains_exactly({"--rewind", "2020-01-01", "--set", "weights.view=1"}));
  EXPECT_TRUE(scene.drains_exactly({"--rewind", "2200-01-01"}));
  EXPECT_EQ(scene.stored_seq(), 800);
}

TEST(KafkaRestart, ACatalogueDoesNotUndoTheStreamAtEachStart) {
  KafkaScene scene;
  const Words catalogue = {"--items", scene.dir.write("items.csv", "item,title,available\nlamp,A lamp,false\n"),
                           "--set", "items.required=false"};
  scene.send(10);
  ASSERT_EQ(scene.drain(catalogue).status, 0);
  EXPECT_TRUE(scene.topics.lists().contains("unavailable:lamp"));
  scene.topics.produce(scene.topics.input, {{"lamp", R"({"item":"lamp","type":"item","available":true})"}});
  scene.sent.push_back(events_from("- lamp show").at(0));
  for (int start = 0; start < 2; ++start) EXPECT_TRUE(scene.drains_exactly(catalogue));
}

TEST(KafkaRestart, AFullDiskStopsTheServiceAndLosesNothing) {
  if (Process({"unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "/tmp"}).wait().status != 0) {
    GTEST_SKIP() << "this system lets no user mount a small file system in a namespace of its own";
  }
  KafkaScene scene;
  scene.send(100);
  ASSERT_TRUE(scene.drains_exactly());
  scene.send(5000);
  // The state moves to a disk with 150 KiB to spare, and back.
  const std::string script = R"(state=$0/state small=$0/small; mkdir $small
    mount -t tmpfs -o size=$(($(du -sk $state | cut -f1) + 150))k tmpfs $small && cp -a $state/. $small || exit 9
    "$@"; status=$?; rm -r $state; cp -a $small $state; exit $status)";
  const Outcome full =
      Process(Words{"unshare", "-rm", "sh", "-c", script, scene.dir / ""} + scene.service({"--until-end"}, "small"))
          .wait();
  EXPECT_TRUE(is_refused(full, {"publishing to", "disk is full"}));
  EXPECT_TRUE(scene.drains_exactly());
  EXPECT_EQ(scene.stored_seq(), 5100);
}

}  // namespace
}  // namespace freshet::testing
