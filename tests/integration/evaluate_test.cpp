#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <cmath>
#include <set>

#include "tests/support/test_kafka.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Evaluation : public ::testing::Test {
 protected:
  static std::vector<boost::json::value> parse_lines(const std::string& text) {
    std::vector<boost::json::value> values;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) values.push_back(boost::json::parse(line));
    return values;
  }

  static boost::json::value json_from(const Words& arguments) {
    const Outcome outcome = run_freshet(arguments + Words{"--json"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return boost::json::parse(outcome.out);
  }

  static double number(const boost::json::value& json, const std::string& pointer) {
    return json.at_pointer(pointer).to_number<double>();
  }

  ScratchDir dir_;
  std::string events_ = run_freshet({"generate", "--events", "3000", "--users", "150"}).out;
  std::string log_ = dir_.write("log.jsonl", events_);
};

TEST_F(Evaluation, AgreesWithTheListsThatAReplayPublishes) {
  const std::vector<boost::json::value> events = parse_lines(events_);
  const auto records = parse_lines(run_freshet({"replay", log_, "--out", "-", "--set", "batch.max_events=1", "--set",
                                                "publish.kinds=recommendations,trending"})
                                       .out);
  std::map<std::string, boost::json::array> shown;
  std::set<std::pair<std::string, std::string>> seen;
  auto record = records.begin();
  double gain = 0, hits = 0, choices = 0;
  for (std::size_t at = 0; at < events.size(); ++at) {
    const bool later = at > 0 && events[at].at("time") != events[at - 1].at("time");
    for (; later && record != records.end() && record->at("seq").to_number<std::size_t>() <= at; ++record)
      shown[record->at("id").as_string().c_str()] =
          record->at("list").is_null() ? boost::json::array() : record->at("list").as_array();
    const std::string user = events[at].at("user").as_string().c_str();
    if (!seen.emplace(user, events[at].at("item").as_string().c_str()).second || at < events.size() / 5) continue;
    ++choices;
    const boost::json::array& list = shown[shown[user].empty() ? "all" : user];
    for (std::size_t rank = 0; rank < list.size(); ++rank) {
      if (list[rank].at("id") != events[at].at("item")) continue;
      ++hits;
      gain += 1 / std::log2(rank + 2);
    }
  }
  const auto all =
      json_from({"evaluate", log_, "--set", "recommend.model=blend"}).at_pointer("/comparisons/0/variants/0/all");
  EXPECT_EQ(number(all, "/choices"), choices);
  EXPECT_GT(hits, 100);
  EXPECT_NEAR(number(all, "/ndcg/value"), gain / choices, 0.002);
  EXPECT_NEAR(number(all, "/hit_rate/value"), hits / choices, 0.002);
}

TEST_F(Evaluation, TheSurveyEndsWithSettingsThatLoadAndWritesAPage) {
  const std::string hostile = dir_.write("<script>&.jsonl", events_);
  const Outcome outcome = run_freshet({"evaluate", hostile, "--last", "1200", "--report", dir_ / "page.html"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const char* word : {"user_knn", "jaccard", "(popularity)", "RMSE", "newest of the log's 3,000 events"})
    EXPECT_THAT(outcome.out, HasSubstr(word));
  const std::string config = dir_.write("chosen.toml", outcome.out.substr(outcome.out.rfind("\n\n")));
  EXPECT_THAT(dir_.read("chosen.toml"), HasSubstr("neighbors.similarity = "));
  EXPECT_EQ(run_freshet({"replay", log_, "--config", config}).status, 0);
  EXPECT_THAT(dir_.read("page.html"),
              AllOf(HasSubstr("<polyline"), Not(HasSubstr("<script")), HasSubstr("script&#62;")));
}

TEST_F(Evaluation, DepartsFromTheSettingsInForceOnlyOnEvidence) {
  const Words trending = {"evaluate", log_, "--set", "recommend.model=trending"};
  EXPECT_EQ(json_from(trending + Words{"--compare", "neighbors.k=10,30"}).at_pointer("/chosen/neighbors.k"), "30");
  EXPECT_EQ(
      json_from(trending + Words{"--compare", "recommend.model=trending,blend"}).at_pointer("/chosen/recommend.model"),
      "blend");
}

TEST_F(Evaluation, ThreadsChangeNoFigure) {
  const Words command = {"evaluate", log_, "--compare", "recommend.model=item_knn,trending", "--set"};
  EXPECT_EQ(json_from(command + Words{"threads=1"}), json_from(command + Words{"threads=3"}));
}

TEST_F(Evaluation, FewerRivalsMakeAHeldOutChoiceEasierToFind) {
  const Words command = {"evaluate", log_, "--leave-one-out", "--compare", "recommend.model=ncf", "--epochs", "1"};
  const std::string hit_rate = "/comparisons/0/variants/0/all/hit_rate/value";
  EXPECT_GT(number(json_from(command + Words{"--negatives", "19"}), hit_rate),
            number(json_from(command), hit_rate) + 0.2);
}

TEST_F(Evaluation, AnUnavailableItemIsNeverAHit) {
  std::string log = "{\"user\":\"u\",\"item\":\"other\"}\n";
  for (int user = 0; user < 50; ++user) log += R"({"user":)" + std::to_string(user) + ",\"item\":\"hit\"}\n";
  const auto hit_rate = [&](const std::string& start) {
    return number(json_from({"evaluate", dir_.write("small.jsonl", start + log), "--set", "recommend.model=trending"}),
                  "/comparisons/0/variants/0/all/hit_rate/value");
  };
  EXPECT_EQ(hit_rate(""), 1);
  EXPECT_EQ(hit_rate("{\"item\":\"hit\",\"type\":\"item\",\"available\":false}\n"), 0);
}

TEST_F(Evaluation, SaysWhenALogIsTooSmallToJudgeBy) {
  const Words quick = {"evaluate", "-", "--set", "recommend.model=trending"};
  const std::string tiny = "user,item\nann,tent\n";
  const Outcome outcome = run_freshet(quick, tiny);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("1 event by 1 user on 1 item"), HasSubstr("too small to judge"),
                                 HasSubstr("1 choice by 1 user")));
  EXPECT_THAT(run_freshet(quick + Words{"--json"}, tiny).err, HasSubstr("too small to judge"));
  EXPECT_THAT(run_freshet(quick, events_).out, Not(HasSubstr("too small")));
}

TEST_F(Evaluation, ExitStatusTellsWhatWentWrong) {
  const Words quick = {"evaluate", "--set", "recommend.model=trending"};
  EXPECT_EQ(run_freshet(quick + Words{log_, "--fail-under", "0.001"}).status, 0);
  const Outcome failed = run_freshet(quick + Words{log_, "--fail-under", "hit_rate=0.99"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasSubstr("hit_rate is 0."));
  EXPECT_EQ(run_freshet(quick + Words{log_, "--report", log_}).status, 2);
  EXPECT_EQ(dir_.read("log.jsonl"), events_);
  EXPECT_EQ(run_freshet(quick + Words{"-"}, events_ + "{\"user\":1}\n").status, 3);
  EXPECT_THAT(run_freshet(quick + Words{"-"}, "user,item\n").err, HasSubstr("nothing to score"));
}

TEST_F(Evaluation, APageOfManyRowsGivesNoColourTwiceAndOpensWithItsCaution) {
  const Outcome outcome =
      run_freshet({"evaluate", log_, "--last", "60", "--set", "recommend.model=item_knn", "--compare",
                   "neighbors.k=1,2,3,4,5,6,7,8,9,30", "--report", dir_ / "page.html"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ::testing::StartsWith("CAUTION: This log is too small"));
  const std::string page = dir_.read("page.html"), bar = "%;background:#";
  std::multiset<std::string> colors;
  for (std::size_t at = 0; (at = page.find(bar, at + 1)) != std::string::npos;)
    colors.insert(page.substr(at + bar.size(), 6));
  EXPECT_EQ(colors.size(), 9);
  for (const std::string& color : colors) EXPECT_EQ(colors.count(color), 1) << color;
  EXPECT_LT(page.find("too small to judge"), page.find("events by"));
  EXPECT_THAT(page, HasSubstr("<dt>MRR</dt>"));
}

class ScenarioEvaluation : public Evaluation {
 protected:
  static constexpr const char* kOwn = "/comparisons/0/variants/0/all/ndcg/value";
  static constexpr const char* kRule = "/comparisons/0/baseline/all/ndcg/value";

  std::string shop_events_ = run_freshet({"generate", "--shop", "--events", "4000"}).out;
  std::string shop_ = dir_.write("shop.jsonl", shop_events_);
};

TEST_F(ScenarioEvaluation, EachModelMeetsItsOwnQuestionsAndRule) {
  const std::vector<Words> cases = {
      {"next", "next_choice", "own most chosen"},         {"similar", "next_item", "popularity"},
      {"together", "rest_of_order", "best sellers ever"}, {"again", "repurchase", "own most bought"},
      {"recent", "revisit", "own most chosen"},           {"best_sellers", "next_event", "best sellers ever"}};
  for (const Words& each : cases) {
    SCOPED_TRACE(each[0]);
    const boost::json::value report = json_from({"evaluate", shop_, "--scenario", each[0]});
    EXPECT_EQ(report.at("target").as_string(), each[1]);
    EXPECT_EQ(report.at_pointer("/comparisons/0/baseline/label").as_string(), each[2]);
    EXPECT_GT(number(report, kRule), 0.05);
    const bool is_for_items = each[0] == "similar" || each[0] == "together";
    EXPECT_GT(number(report, kOwn), (is_for_items ? 1.5 : 0.6) * number(report, kRule));
  }
}

TEST_F(ScenarioEvaluation, RequestsGetTheListsThatArePublished) {
  const double published = number(json_from({"evaluate", log_, "--set", "recommend.model=blend"}), kOwn);
  EXPECT_NEAR(number(json_from({"evaluate", log_, "--scenario", "default"}), kOwn), published, 0.1 * published);
}

TEST_F(ScenarioEvaluation, AShopIsNotAdvisedToHideWhatItsCustomersReorder) {
  EXPECT_THAT(run_freshet({"evaluate", shop_, "--set", "recommend.model=trending"}).out,
              AllOf(::testing::StartsWith("CAUTION"), HasSubstr("--compare scenarios.default.seen=hide,allow")));
  const Outcome outcome = run_freshet({"evaluate", shop_, "--compare", "scenarios.default.seen=hide,allow"});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("scenarios.default.seen = \"allow\"  # changed"), Not(HasSubstr("CAUTION")),
                                 Not(HasSubstr("not among them"))));
}

TEST_F(ScenarioEvaluation, TheListAndTheRuleObeyAFilterOnTheCatalogue) {
  std::string log = "user,item,type,time\n";
  for (int day = 1; day <= 20; ++day)
    log += std::to_string(day % 2) + ",milk,purchase," + std::to_string(day * 86'400) + "\n";
  const Words command = {"evaluate", dir_.write("milk.csv", log),           "--scenario", "again",
                         "--set",    "scenarios.again.filter=price < $most"};
  const Words items = {"--items", dir_.write("items.csv", "item,price\nmilk,2\n")};
  for (const char* figure : {kOwn, kRule}) {
    EXPECT_EQ(number(json_from(command + items + Words{"--param", "most=3"}), figure), 1);
    EXPECT_EQ(number(json_from(command + items + Words{"--param", "most=1"}), figure), 0);
  }
  EXPECT_THAT(run_freshet({"evaluate", dir_ / "milk.csv", "--scenario", "again", "--set",
                           "scenarios.again.pins.1.item=tea", "--set", "scenarios.again.pins.1.at=1", "--items",
                           dir_.write("two.csv", "item,price\nmilk,2\ntea,1\n")})
                  .out,
              HasSubstr("own most bought, beat your settings"));
  EXPECT_THAT(run_freshet(command + items).err, HasSubstr("--param most=VALUE"));
  EXPECT_THAT(run_freshet(command + Words{"--param", "most=3"}).err, HasSubstr("price, which no item has"));
}

TEST_F(ScenarioEvaluation, SaysWhatCannotBeJudged) {
  EXPECT_THAT(run_freshet({"evaluate", shop_, "--scenario", "togther"}).err, HasSubstr("did you mean 'together'"));
  EXPECT_THAT(run_freshet({"evaluate", shop_, "--compare", "scenarios.again.k=5,9"}).err,
              HasSubstr("give --scenario again"));
  EXPECT_THAT(run_freshet({"evaluate", log_, "--scenario", "together"}).err, HasSubstr("no order holds two items"));
  EXPECT_EQ(run_freshet({"evaluate", shop_, "--scenario", "next", "--leave-one-out"}).status, 2);
}

TEST_F(ScenarioEvaluation, ATopicGivesTheFiguresOfItsFile) {
  const TestTopics topics;
  ASSERT_EQ(run_freshet(Words{"send", shop_} + topics.flags()).status, 0);
  const Words command = {"evaluate", "--scenario", "together"};
  const boost::json::value of_file = json_from(command + Words{shop_}), of_topic = json_from(command + topics.flags());
  EXPECT_EQ(of_topic.at("log"), of_file.at("log"));
  EXPECT_NEAR(number(of_topic, kOwn), number(of_file, kOwn), 0.02);
}

TEST_F(Evaluation, DiffCountsEachKindOfChange) {
  const auto record = [](const std::string& id, const std::string& items, const std::string& score = "1") {
    std::string list;
    for (const char item : items)
      list += std::string(list.empty() ? "" : ",") + R"({"id":")" + item + R"(","score":)" + score + "}";
    return R"({"kind":"item_neighbors","id":")" + id + R"(","seq":1,"list":)" +
           (items.empty() ? "null" : "[" + list + "]") + "}\n";
  };
  const std::string start = record("same", "xy") + record("score", "ab") + record("order", "ab") +
                            record("ids", "abcd") + record("gone", "a");
  const std::string a = dir_.write("a", start);
  const std::string b = dir_.write("b", start + record("score", "ab", "2") + record("order", "ba") +
                                            record("ids", "ax") + record("gone", "") + record("new", "a"));
  const boost::json::value diff = json_from({"diff", a, b});
  for (const std::string change : {"same", "rescored", "reordered", "changed", "only_a", "only_b"})
    EXPECT_EQ(number(diff, "/kinds/item_neighbors/" + change), 1) << change;
  EXPECT_NEAR(number(diff, "/kinds/item_neighbors/overlap"), 3.25 / 6, 1e-6);
  EXPECT_EQ(diff.at_pointer("/largest/0/removed"), boost::json::parse(R"(["b","c","d"])"));
  EXPECT_EQ(run_freshet({"diff", a, b, "--exit-code"}).status, 1);
  EXPECT_EQ(run_freshet({"diff", a, a, "--exit-code"}).status, 0);
  EXPECT_EQ(run_freshet({"diff", a, b, "--fail-under", "0.6"}).status, 1);
  EXPECT_THAT(run_freshet({"diff", a, log_}).err, HasSubstr("line 1: this is not a whole output record"));
}

TEST_F(Evaluation, DiffTakesStatesAndFilesInAnyMix) {
  run_freshet({"replay", log_, "--state", dir_ / "a", "--out", dir_ / "a.jsonl"});
  run_freshet({"replay", log_, "--state", dir_ / "b", "--set", "neighbors.similarity=jaccard"});
  const boost::json::value same = json_from({"diff", dir_ / "a.jsonl", dir_ / "a", "--kind", "item_neighbors"});
  EXPECT_GT(number(same, "/lists"), 50);
  EXPECT_EQ(number(same, "/differing"), 0);
  const boost::json::value states = json_from({"diff", dir_ / "a", dir_ / "b"});
  EXPECT_GT(number(states, "/kinds/item_neighbors/changed"), 0);
  EXPECT_EQ(number(states, "/kinds/trending/same"), 1);
}

}  // namespace
}  // namespace freshet::testing
