#include "app/inspection/advice.h"
#include "app/inspection/report.h"
#include "tests/support/scratch_dir.h"
#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

std::unique_ptr<Sample> sample_text(const std::string& content, std::size_t max_records = 100) {
  return sample_file(ScratchDir().write("log", content), max_records);
}

// Checks too that the sample then reads without a rejection.
SettingValues suggested_for(const Sample& sample) {
  const Advice advice = advise(sample, {}, kInputNow);
  EXPECT_EQ(advice.mended.problem, "");
  EXPECT_THAT(advice.mended.rejections, IsEmpty());
  EXPECT_THAT(advice.mended.events, Not(IsEmpty()));
  SettingValues values;
  for (const Suggestion& each : advice.settings) values[each.name] = each.value;
  return values;
}

TEST(Inspection, ACleanLogNeedsNothing) {
  for (const char* content : {"userId,movieId,rating,timestamp\n1,2,4.5,1700000000\n", "1::2::5\n",
                              "{\"user\":1,\"item\":2,\"date\":\"2024-01-01\"}\n{\"user_id\":1,\"item\":3}\n"}) {
    EXPECT_EQ(suggested_for(*sample_text(content)), SettingValues()) << content;
    EXPECT_THAT(inspection_report(*sample_text(content), {}, kInputNow), HasSubstr("reads as it is"));
  }
}

TEST(Inspection, MendsAClickstream) {
  const auto sample = sample_text(R"(
    {"type":"track","event":"Product Viewed","userId":"u1","anonymousId":"a1","properties":{"sku":"p1"},"timestamp":1700000000}
    {"type":"track","event":"Product Removed","anonymousId":"a2","properties":{"sku":"p1"},"timestamp":1700000001}
    {"type":"track","event":"Signed In","userId":"u1","timestamp":1700000002}
    {"type":"track","event":"Order Completed","userId":"u1","properties":{"products":[{"sku":"p1"},{"sku":"p2"}]},"timestamp":1700000003})");
  EXPECT_EQ(suggested_for(*sample), (SettingValues{{"input.user", "userId,anonymousId"},
                                                   {"input.item", "properties.sku,properties.products[*].sku"},
                                                   {"input.type", "event"},
                                                   {"weights.product_viewed", "1"},
                                                   {"weights.product_removed", "0"},
                                                   {"weights.signed_in", "0"},
                                                   {"weights.order_completed", "5"}}));
  EXPECT_THAT(inspection_report(*sample, {}, kInputNow),
              HasSubstr("--set 'input.item=properties.sku,properties.products[*].sku'"));
}

TEST(Inspection, MendsTables) {
  EXPECT_EQ(suggested_for(*sample_text("Wann;Kunde;Artikel;Was\n01/02/2024;1;2;view\n31/01/2024;1;3;buy\n")),
            (SettingValues{{"input.user", "Kunde"},
                           {"input.item", "Artikel"},
                           {"input.type", "Was"},
                           {"input.time", "Wann"},
                           {"input.dates", "day_first"}}));
  EXPECT_EQ(suggested_for(*sample_text("1,2,77,buy,1700000000\n1,3,78,view,1700000001\n")),
            (SettingValues{{"input.columns", "user,item,-,type,time"}}));
  EXPECT_EQ(suggested_for(*sample_text("user,item,date\n42.0,2,20240131\n")),
            (SettingValues{{"input.whole_ids", "true"}, {"input.dates", "compact"}}));
}

TEST(Inspection, SaysWhatOnlyTheUserCanDecide) {
  const std::string report = inspection_report(*sample_text("user,item,time\n1,2,01/02/2024\n"), {}, kInputNow);
  EXPECT_THAT(report, HasSubstr("line 2: the time '01/02/2024' is ambiguous"));
  EXPECT_THAT(report, Not(HasSubstr("--set")));
  EXPECT_THAT(inspection_report(*sample_text("1::Night Train::Drama\n2::Blue Kettle::Comedy\n"), {}, kInputNow),
              HasSubstr("--items"));
}

TEST(Inspection, FindsTheUserInTheKey) {
  const auto sample = sample_of({{"t[0]@0", "ann", R"({"product":{"id":7},"action":"like"})", kSecond}});
  EXPECT_EQ(suggested_for(*sample), (SettingValues{{"input.user", "$key"}, {"input.item", "product.id"}}));
}

TEST(Inspection, TheInputStaysTextInAShell) {
  const std::string report =
      inspection_report(*sample_text("user,item,type\n1,2,$(it's)\n1,2,\x1b[2J\n"), {}, kInputNow);
  EXPECT_THAT(report, HasSubstr(R"(--set 'weights.$(it'\''s)=0')"));
  EXPECT_THAT(report, Not(HasSubstr("\x1b")));
}

TEST(Inspection, TheEndOfASampleIsNoDamage) {
  std::string log = "user,item,rating\n";
  for (int row = 0; row < 20'000; ++row) log += "1234,5678,5\n";
  const DryRun dry_run = sample_text(log, 10)->read({}, kInputNow);
  EXPECT_EQ(dry_run.events.size(), 10);
  EXPECT_THAT(dry_run.rejections, IsEmpty());
}

}  // namespace
}  // namespace freshet::testing
