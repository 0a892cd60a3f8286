#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kShopLog = R"({"type":"item","item":"mug","title":"Mug","attributes":{"price":9.5}}
{"type":"item","item":"pot","title":"Pot","attributes":{"price":30}}
{"alias":"a17","item":"mug","type":"impression","scenario":"home","time":1700000001}
{"alias":"a17","item":"mug","type":"click","scenario":"home","time":1700000002}
{"type":"identify","user":"kim","alias":"a17","time":1700000003}
{"user":"kim","item":"mug","type":"purchase","order":"o1","quantity":2,"value":19,"time":1700000004}
{"user":"kim","item":"pot","type":"purchase","order":"o1","value":30,"time":1700000005}
{"user":"kim","item":"tray","type":"purchase","value":5,"time":1700000006}
{"user":"kim","item":"tray","type":"return","time":1700000007}
{"user":"kim","item":"pot","rating":4.5,"time":1700000008}
{"user":"kim","item":"cup","type":"dislike","time":1700000009}
{"user":"kim","item":"jug","time":1700000010}
{"user":"lee","item":"mug","type":"purchase","order":"o2","time":1700000011}
{"user":"lee","item":"pot","type":"purchase","order":"o2","time":1700000012}
{"alias":"a17","item":"jug","type":"view","time":1700000013}
)";

class RequestCommands : public ::testing::Test {
 protected:
  Outcome on(const std::string& state, const Words& arguments, std::string_view input = "") const {
    return run_freshet(arguments + Words{"--state", dir / state}, std::string(input));
  }

  ScratchDir dir;
  Outcome replayed = on("state",
                        {"replay", "-", "--out", dir / "lists", "--set", "scenarios.home.filter=price < $most", "--set",
                         "scenarios.home.seen=allow", "--set", "scenarios.free.filter=price = 0", "--set",
                         "scenarios.together.publish=true"},
                        kShopLog);
};

TEST_F(RequestCommands, ABatchIsAnsweredInOrderWithErrorsInPlace) {
  ASSERT_EQ(replayed.status, 0) << replayed.err;
  const std::string kim = on("state", {"query", "recommend", "kim", "--scenario", "recent"}).out,
                    mug = on("state", {"query", "recommend", "mug", "--scenario", "together"}).out;
  EXPECT_THAT(mug, HasSubstr(R"("list":[{"id":"pot")"));
  std::string requests = "\xEF\xBB\xBF", expected;
  for (int count = 0; count < 1500; ++count) {
    requests += count % 3 == 0 ? R"({"user":"kim","scenario":"recent"})" : R"({"items":["mug"],"scenario":"together"})";
    requests += "\r\n";
    expected += count % 3 == 0 ? kim : mug;
  }
  const Outcome good = on("state", {"recommend", "-", "--set", "threads=3"}, requests + "\n");
  EXPECT_EQ(good.status, 0);
  EXPECT_TRUE(good.out == expected);

  const Outcome bad =
      on("state", {"recommend", "-"},
         fmt::format("kim\n{}\n{}\n", std::string(3 << 20, 'x'), R"({"user":"kim","scenario":"recent"})"));
  EXPECT_EQ(bad.status, 3);
  EXPECT_THAT(bad.out, AllOf(::testing::StartsWith(R"({"error":"the request is not JSON)"),
                             ::testing::EndsWith("longer than 1048576 bytes\"}\n" + kim)));
  EXPECT_THAT(bad.err, AllOf(HasSubstr("2 requests"), HasSubstr("line 1")));
}

TEST_F(RequestCommands, ALineThatIsAPageGetsAnArrayOfAnswers) {
  EXPECT_THAT(on("state", {"recommend", "-"}, R"([{"scenario":"best_sellers","k":1},{"scenario":"best_sellers"}])").out,
              ::testing::MatchesRegex(R"(\[[^[]*\[."id":"mug"[^}]*.\][^[]*\[."id":"pot"[^}]*.\][^[]*)"));
}

TEST_F(RequestCommands, AMisspeltAttributeInAScenarioFailsTheReplay) {
  const Outcome refused = on("other", {"replay", "-", "--set", "scenarios.typo.filter=prise > 1"}, kShopLog);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("scenarios.typo"), HasSubstr("did you mean 'price'")));
}

TEST_F(RequestCommands, QueryDumpAndDiffKnowScenarios) {
  EXPECT_THAT(on("state", {"query", "recommend", "lee", "--scenario", "home", "--param", "most=10"}).out,
              AllOf(HasSubstr(R"({"id":"mug")"), Not(HasSubstr(R"({"id":"pot")"))));
  EXPECT_THAT(on("state", {"query", "recommend", "--scenario", "best_sellers"}).out, HasSubstr(R"("id":"mug")"));
  EXPECT_EQ(on("state", {"query", "recommend", "--scenario", "again"}).status, 2);
  EXPECT_THAT(on("state", {"dump", "--kind", "scenario.again"}).out,
              HasSubstr(R"({"kind":"scenario.again","id":"lee")"));
  EXPECT_THAT(on("state", {"dump", "--kind", "scenario.agian"}).err, HasSubstr("did you mean 'again'"));

  const Outcome same =
      run_freshet({"diff", dir / "lists", dir / "state", "--kind", "scenario.together", "--exit-code"});
  EXPECT_EQ(same.status, 0) << same.err;
  EXPECT_THAT(same.out, AllOf(HasSubstr("0 of 2 lists"), HasSubstr("scenario.together")));
  ASSERT_EQ(on("other", {"replay", "-"}, "user,item\nkim,mug\n").status, 0);
  EXPECT_THAT(run_freshet({"diff", dir / "state", dir / "other"}).out, HasSubstr("scenario.together"));
  EXPECT_EQ(run_freshet({"diff", dir / "state", dir / "other", "--kind", "scenario.free"}).status, 0);
  EXPECT_EQ(run_freshet({"diff", dir / "state", dir / "other", "--kind", "scenario.none"}).status, 2);
}

TEST_F(RequestCommands, AUsersExportReplaysToTheSameCellsUnderAnyInputSettings) {
  std::string all;
  const Words users = {"kim", "lee", "alias:a17"};
  for (const std::string& user : users) all += on("state", {"query", "user", user}).out;
  EXPECT_THAT(all,
              AllOf(HasSubstr("impression"), HasSubstr("identify"), HasSubstr("return"), HasSubstr(R"("value":19)")));
  const Outcome again = on("copy", {"replay", "-", "--set", "input.user=customer.id"}, all);
  ASSERT_EQ(again.status, 0) << again.err;
  for (const std::string& user : users)
    EXPECT_EQ(on("copy", {"query", "user", user}).out, on("state", {"query", "user", user}).out);
  for (const char* kind : {"item_neighbors", "user_neighbors", "scenario.together", "scenario.recent"})
    EXPECT_EQ(run_freshet({"diff", dir / "state", dir / "copy", "--kind", kind, "--exit-code"}).status, 0) << kind;
  EXPECT_THAT(on("copy", {"report"}).out, ::testing::ContainsRegex("home +1 +1 +100.00% +1 +19.00"));

  const Outcome nobody = on("state", {"query", "user", "nobody"});
  EXPECT_EQ(nobody.status, 0);
  EXPECT_EQ(nobody.out, "");
}

}  // namespace
}  // namespace freshet::testing
