#include <fmt/format.h>
#include <gmock/gmock.h>

#include "app/evaluation/report.h"
#include "connectors/files/log_source.h"
#include "engine/base/random.h"
#include "tests/support/scratch_dir.h"

namespace freshet::evaluation {
namespace {

Timeline timeline_with_impressions(const std::string& log) {
  const testing::ScratchDir dir;
  LogSource source({dir.write("log", log)}, {}, {}, 20'000 * kDay);
  return read_timeline(source, {}, {.events = SIZE_MAX, .bytes = SIZE_MAX, .shown_in = "default"});
}

TEST(LoggedLists, AreThoseWithAClickAndAnEntryThatWasPassedOver) {
  const Timeline timeline = timeline_with_impressions(
      "user,item,items,type,scenario,time\n"
      "ann,,a|b|c,impression,default,10\nann,b,,click,,11\n"
      "bob,,a|b,impression,default,20\nbob,a,,view,,21\nbob,a,,click,other,22\nbob,b,,click,default,2000\n"
      "cat,,a,impression,default,30\ncat,a,,click,default,31\n"
      "dan,,c|b|a,impression,default,40\ndan,b,,view,default,40\n");
  const std::vector<LoggedList> lists = find_logged_lists(timeline, "default");
  ASSERT_EQ(lists.size(), 2U);
  EXPECT_EQ(lists[0].auc_of_rule, 0.5);
  // The click on `a` is newer than that on `b`, and Dan's own is not known yet.
  EXPECT_EQ(lists[1].auc_of_rule, 0.5);
  List answer;
  answer.entries = {{"b", 2}, {"a", 1}};
  EXPECT_EQ(auc_of(lists[0], answer), 1);
  answer.entries = {{"a", 1}};
  EXPECT_EQ(auc_of(lists[0], answer), 0.25);
}

TEST(LoggedLists, ShowWhichNameOfTheContextHelps) {
  Random random{1};
  std::string log;
  for (int visit = 0; visit < 400; ++visit) {
    const auto country = random.below(2);
    const std::string common =
        fmt::format(R"("user":"u{}","scenario":"default","context":{{"country":"c{}","coin":{}}})", visit, country,
                    random.below(2));
    log += fmt::format(R"({{"type":"impression","items":{},"time":{},{}}})",
                       random.below(2) == 0 ? "[0,1,2,3]" : "[3,2,1,0]", 60 * visit, common);
    log += fmt::format(
        "\n"
        R"({{"type":"click","item":{},"time":{},{}}})"
        "\n",
        country + 2 * random.below(2), 60 * visit + 1, common);
  }
  const Evaluation evaluation(timeline_with_impressions(log), {}, {});
  Evaluator evaluator(evaluation, {256 * kMiB, 64 * kMiB}, 1, {});
  const SettingValues base = {{"ncf.model", "off"}};
  Report report{{}, evaluation};
  judge_logged_lists(evaluator, base, {SettingValues()}, report.feedback);
  judge_contexts(evaluator, base, report.feedback);
  ASSERT_EQ(report.feedback.lists.size(), 2U);
  EXPECT_GT(report.feedback.lists[0].value.value, 0.7);
  EXPECT_NEAR(report.feedback.lists[1].value.value, 0.5, 0.08);
  ASSERT_EQ(report.feedback.contexts.size(), 2U);
  for (const FeedbackFindings::Row& row : report.feedback.contexts)
    EXPECT_EQ(verdict_on(row) == "helps", row.label == "country") << row.label;
  for (const std::string& page : {report_as_text(report), report_as_json(report), report_as_html(report)})
    EXPECT_THAT(page, ::testing::AllOf(::testing::HasSubstr("most clicked lately"), ::testing::HasSubstr("helps")));
}

}  // namespace
}  // namespace freshet::evaluation
