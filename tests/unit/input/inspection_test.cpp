#include <fmt/format.h>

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
  EXPECT_EQ(advice.dry_run.problem, "");
  EXPECT_THAT(advice.dry_run.rejections, IsEmpty());
  EXPECT_THAT(advice.dry_run.events, Not(IsEmpty()));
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

// A header, and rows in which {0} is the row's number, {1} one of 7 and {2} 0 or 1.
std::string numbered_rows(std::string header, const char* row, int count = 60) {
  for (int at = 0; at < count; ++at) header += fmt::format(fmt::runtime(row), at, at % 7 + 10, at % 3 == 0 ? 1 : 0);
  return header;
}

std::string report_on(const std::string& content, const SettingValues& given = {}) {
  return inspection_report(*sample_text(content), given, kInputNow);
}

TEST(Inspection, MendsAClickstream) {
  const auto sample = sample_text(R"(
    {"kind":"Product Viewed","who":{"userId":"u1"},"data":{"sku":"p1"},"timestamp":1700000000}
    {"kind":"Product Removed","anonymousId":"a2","data":{"sku":"p1"},"timestamp":1700000001}
    {"kind":"Product Viewed","anonymousId":"a2","data":{"sku":"p1"},"timestamp":1700000002}
    {"kind":"Order Completed","who":{"userId":"u1"},"data":{"order_id":1,"products":[{"sku":"p1"},{"sku":"p2"}]},"timestamp":1700000003})");
  EXPECT_EQ(suggested_for(*sample), (SettingValues{{"input.user", "who.userId,anonymousId"},
                                                   {"input.item", "data.sku,data.products[*].sku"},
                                                   {"input.type", "kind"},
                                                   {"input.order", "data.order_id"},
                                                   {"types.product_viewed", "view"},
                                                   {"weights.product_removed", "0"},
                                                   {"types.order_completed", "purchase"}}));
  EXPECT_THAT(inspection_report(*sample, {}, kInputNow), HasSubstr("--set 'input.item=data.sku,data.products[*].sku'"));
}

TEST(Inspection, RecognisesAPresetAndMendsWhatItLeaves) {
  EXPECT_EQ(suggested_for(*sample_text(R"({"type":"track","event":"Signed In","userId":"u","anonymousId":"a"}
{"type":"track","event":"Product Viewed","anonymousId":"a","properties":{"article_id":1}})")),
            (SettingValues{
                {"input.preset", "segment"}, {"input.item", "properties.article_id"}, {"weights.signed_in", "0"}}));
  EXPECT_EQ(suggested_for(*sample_text(R"({"op":"c","after":{"buyer_id":1,"sku":2}})")),
            (SettingValues{{"input.preset", "debezium"}, {"input.user", "buyer_id"}}));
  EXPECT_EQ(suggested_for(*sample_text(R"({"op":"c","after":{"id":1,"name":"Mug"}})")),
            (SettingValues{{"items.preset", "debezium"}}));
}

TEST(Inspection, NoticesEveryUnknownTypeOfARecord) {
  EXPECT_EQ(
      suggested_for(*sample_text(R"([{"user":1,"events":[{"sku":1,"type":"clicks"},{"sku":1,"type":"orders"}]}])")),
      (SettingValues{{"input.item", "events[*].sku"},
                     {"input.type", "events[*].type"},
                     {"types.clicks", "click"},
                     {"types.orders", "purchase"}}));
}

TEST(Inspection, GivesNoAdviceThatMakesNonsense) {
  for (const std::string& content :
       {numbered_rows("user,shop\n", "u{1},main\n"), numbered_rows("user,uuid\n", "u{1},e{0}\n"),
        numbered_rows("user,contact\n", "u{0},p{1}@example.com\n"), numbered_rows("user,seen\n", "u{0},N{1} N{2}\n"),
        numbered_rows("user,tea,cup\n", "u{0},{2},{2}\n"), numbered_rows("user,item,type\n", "u{1},i{0},{2}\n"),
        numbered_rows("user,item,type\n", "u{1},i{0},insert\n")}) {
    const std::string report = report_on(content);
    EXPECT_THAT(report, HasSubstr("Cannot tell")) << content;
    EXPECT_THAT(report, Not(HasSubstr("--set"))) << content;
  }
  EXPECT_EQ(suggested_for(*sample_text(numbered_rows("", "{{\"user\":{1},\"item\":{0},\"shop\":{{\"rating\":5}}}}\n"))),
            SettingValues());
  EXPECT_THAT(report_on("user,item\n1,2\n", {{"input.filter", "item=3"}}),
              HasSubstr("Nothing in the sample would be used"));
}

TEST(Inspection, NoticesValidRowsThatMeanSomethingElse) {
  const auto advice_on = [](const char* header, const char* row) {
    return suggested_for(*sample_text(numbered_rows(header, row)));
  };
  EXPECT_EQ(advice_on("user,item,clicked\n", "u{1},i{0},{2}\n"), (SettingValues{{"input.outcome", "clicked"}}));
  EXPECT_EQ(advice_on("user,item,rating\n", "u{1},i{0},{2}0\n"), (SettingValues{{"input.unrated", "0"}}));
  EXPECT_EQ(advice_on("", "u{1},i{0},1\n"), (SettingValues{{"input.rating", "none"}}));
  EXPECT_EQ(advice_on("user,item,qty\n", "u{1},i{0},-{1}\n"), (SettingValues{{"input.default_type", "purchase"}}));
  EXPECT_EQ(advice_on("user,item,plays\n", "u{1},i{0},{1}\n"), (SettingValues{{"input.count", "plays"}}));
  EXPECT_EQ(advice_on("user,item,score\n", "u{1},i{0},{0}00\n"),
            (SettingValues{{"input.count", "score"}, {"input.rating", "none"}}));
  EXPECT_THAT(report_on(numbered_rows("user,item\n", "u{1},i{0}\nguest,j{0}\n")),
              HasSubstr("'input.missing=guest,NA,"));
  EXPECT_THAT(report_on("user,item,type,qty\n1,2,buy,two\n"), HasSubstr("the quantity 'two' is not a number"));
  const std::string report = report_on(numbered_rows("user,item\n", "u{1},i{0}\n0,j{0}\n"));
  EXPECT_THAT(report, HasSubstr("the user '0' has about "));
  EXPECT_THAT(report, Not(HasSubstr("reads as it is")));
}

TEST(Inspection, NamesASettingThatMatchesNothing) {
  for (const char* content : {R"({"user":"u","item":"x","rating":4})", "user,item,rating\nu,x,4\n"}) {
    EXPECT_THAT(report_on(content, {{"input.rating", "stars"}}), HasSubstr("input.rating is 'stars', which was not"));
    EXPECT_THAT(report_on(content, {{"input.rating", "stars"}, {"input.user", "who"}}), HasSubstr("reads as it is"));
  }
}

TEST(Inspection, TakesOrdersWithoutATypeForPurchases) {
  const std::string orders = numbered_rows("user,item,Order Number\n", "u{1},i{0},{0}\n");
  EXPECT_EQ(suggested_for(*sample_text(orders)), (SettingValues{{"input.default_type", "purchase"}}));
  const DryRun plain = sample_text(orders)->read(Settings::from({}), kInputNow, Content::kEvents);
  ASSERT_EQ(plain.misreadings.size(), 1);
  EXPECT_THAT(plain.misreadings[0].warning(), HasSubstr("input.default_type=purchase"));
  EXPECT_THAT(report_on(orders, {{"input.default_type", "view"}}), HasSubstr("reads as it is"));
  EXPECT_THAT(report_on("user,item,rating,order\n1,2,4,7\n"), HasSubstr("reads as it is"));
}

TEST(Inspection, NoticesAPointThatMayMarkThousands) {
  const std::string semicolons = "user;item;type;value\n1;2;buy;2.400\n";
  EXPECT_THAT(report_on(semicolons), HasSubstr("could be a fraction or thousands"));
  EXPECT_THAT(report_on("user,item,type,value\n1,2,buy,2.400\n1,3,buy,\"12,50\"\n"),
              HasSubstr("the value '2.400' is read as a fraction"));
  for (const char* content : {"user,item,type,value\n1,2,buy,2.400\n1,3,buy,\"1,200.50\"\n",
                              "user;item;type;value\n1;2;buy;2.400,50\n1;3;buy;0.125\n1;4;buy;2.40\n"})
    EXPECT_THAT(report_on(content), HasSubstr("reads as it is")) << content;
}

TEST(Inspection, PrefersTheProductToTheLineOfAnOrder) {
  EXPECT_EQ(suggested_for(*sample_text(numbered_rows("user,item_id,sku\n", "u{0},{0},s{1}\n"))),
            (SettingValues{{"input.item", "sku"}}));
  EXPECT_EQ(suggested_for(*sample_text(numbered_rows("user,item_id,sku\n", "u{1},{0},s{0}\n"))), SettingValues());
}

// Orders of one to three lines. In a row, {0} is the order, {1} the line's number, {2} the product, {3} the quantity,
// and {4} the money for all units.
std::string order_export(std::string header, const char* row, int step = 1) {
  for (int order = 0, at = 0; order < 15; ++order) {
    for (int line = 1; line <= order % 3 + 1; ++line, ++at)
      header += fmt::format(fmt::runtime(row), order + 100, line * step, at % 7 + 20, at % 4 + 1,
                            (at % 4 + 1) * (at % 7 + 20));
  }
  return header;
}

TEST(Inspection, TakesNoLinesNumberForTheProduct) {
  const SettingValues wanted = {{"input.item", "SKU"},
                                {"input.line", "Item #"},
                                {"input.default_type", "purchase"},
                                {"input.price", "Item Cost"}};
  for (const int step : {1, 10}) {
    const std::string orders =
        order_export("Order,user,Item #,SKU,Qty,Item Cost\n", "{0},u{0},{1},p{2},{3},{2}\n", step);
    EXPECT_EQ(suggested_for(*sample_text(orders)), wanted) << step;
  }
  EXPECT_EQ(suggested_for(*sample_text(order_export("Order,user,Item,Material\n", "{0},u{0},{1},m{2}\n", 10)))
                .at("input.item"),
            "Material");
  EXPECT_THAT(report_on(order_export("Order,user,Item\n", "{0},u{0},{1}\n")),
              HasSubstr("count the lines of each order"));
  EXPECT_EQ(
      suggested_for(*sample_text(order_export("Order,user,Item,SKU\n", "{0},u{0},{2},p{2}\n"))).count("input.item"), 0);
}

TEST(Inspection, TellsAUnitsPriceFromALinesTotal) {
  const auto advice_on = [](const char* row) {
    return suggested_for(*sample_text(order_export("Receipt No,user,sku,Units,item-price\n", row)));
  };
  EXPECT_EQ(advice_on("{0},u{0},p{2},{3},{2}\n"), (SettingValues{{"input.default_type", "purchase"},
                                                                 {"input.order", "Receipt No"},
                                                                 {"input.quantity", "Units"},
                                                                 {"input.price", "item-price"}}));
  EXPECT_EQ(advice_on("{0},u{0},p{2},{3},{4}\n").at("input.value"), "item-price");
  EXPECT_EQ(suggested_for(*sample_text(order_export("order,user,sku,qty,price\n", "{0},u{0},p{2},{3},{4}\n")))
                .at("input.value"),
            "price");
}

TEST(Inspection, SaysThatAColumnIsBlank) {
  EXPECT_THAT(report_on("customer_id,sku\n1,a\n,b\n"),
              HasSubstr("line 3: there is no user: the column 'customer_id' is blank"));
  EXPECT_THAT(report_on("customer_id,sku\n,a\n,b\n"), HasSubstr("The column 'customer_id' is blank in every row"));
}

TEST(Inspection, FindsTheIdsThoughATypeIsUnknown) {
  for (const char* other : {"zap", "view"}) {
    const std::string report = report_on(fmt::format(R"({{"type":"ping","who":{{"user_id":1}},"what":{{"sku":2}}}}
{{"type":"{}","who":{{"user_id":2}},"what":{{"sku":3}}}})",
                                                     other));
    EXPECT_THAT(report, HasSubstr("input.user=who.user_id")) << other;
    EXPECT_THAT(report, HasSubstr("input.item=what.sku")) << other;
  }
}

TEST(Inspection, RecognisesWrappedRecords) {
  EXPECT_EQ(suggested_for(*sample_text(R"({"orders":[{"name":"1","customer":{"id":5},"line_items":[{"sku":"M"}]}]})")),
            (SettingValues{{"input.preset", "shopify"}}));
}

TEST(Inspection, MakesTheDeletesOfAChangeStreamDelete) {
  EXPECT_EQ(suggested_for(*sample_text("user,item,Op\n1,2,I\n1,2,D\n")), (SettingValues{{"input.deleted", "Op=d"}}));
  const auto sample = sample_text(R"({"user":1,"item":2,"rating":3,"type":"INSERT"}
{"user":1,"item":2,"rating":3,"type":"DELETE"})");
  EXPECT_EQ(suggested_for(*sample), (SettingValues{{"input.deleted", "type=delete"}, {"input.type", "none"}}));
  const std::vector<Event> events = advise(*sample, {}, kInputNow).dry_run.events;
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(brief(events[0]), "1 2 =300");
  EXPECT_EQ(brief(events[1]), "1 2 delete");
  const std::string report = report_on("user,item,type\n1,2,put\n1,2,delete\n");
  EXPECT_THAT(report, HasSubstr("Cannot tell"));
  EXPECT_THAT(report, Not(HasSubstr("--set")));
}

TEST(Inspection, LeavesOutCancelledOrders) {
  EXPECT_EQ(suggested_for(*sample_text("user,item,qty,Order Status\n1,2,1,Shipped\n1,3,1,Cancelled\n")),
            (SettingValues{{"input.default_type", "purchase"}, {"input.filter", "Order Status!=cancelled"}}));
  EXPECT_EQ(suggested_for(*sample_text("user,item,type,status\n1,2,buy,paid\n1,2,return,refunded\n")), SettingValues());
}

TEST(Inspection, CancelsOnlyOrdersWhoseLinesShareTheirStatus) {
  const std::string orders = "order,user,item,type,status\n1,u,a,buy,paid\n2,u,a,buy,failed\n3,u,a,buy,cancelled\n";
  EXPECT_EQ(suggested_for(*sample_text(orders + "3,u,b,buy,cancelled\n")),
            (SettingValues{{"input.cancelled", "status=cancelled"}, {"input.filter", "status!=failed"}}));
  EXPECT_EQ(suggested_for(*sample_text(orders + "3,u,b,buy,paid\n")),
            (SettingValues{{"input.filter", "status!=cancelled|failed"}}));
}

TEST(Inspection, TellsAFileOfRefundsFromOrdersWithSomeRefunds) {
  const std::string header = "refund_id,order_id,user,sku,qty\nr1,1,u,a,1\n";
  EXPECT_EQ(suggested_for(*sample_text(header + "r2,2,u,b,1\n")), (SettingValues{{"input.default_type", "return"}}));
  EXPECT_EQ(suggested_for(*sample_text(header + ",2,u,b,1\n")), (SettingValues{{"input.default_type", "purchase"}}));
}

TEST(Inspection, AFileOfLoginsOrCancellationsNeedsNothing) {
  for (const char* content : {"type,user,alias\nidentify,kim,c1\n", "type,user,order\ncancel_order,kim,7\n"})
    EXPECT_THAT(report_on(content), HasSubstr("reads as it is")) << content;
}

TEST(Inspection, SaysThatPurchasesHaveOnlyADate) {
  EXPECT_THAT(report_on("user,item,type,date\nu,a,buy,2024-05-01\n"), HasSubstr("only a date"));
  EXPECT_THAT(report_on("user,item,type,date\nu,a,buy,2024-05-01 10:00\n"), Not(HasSubstr("only a date")));
}

// What `replay` and `run` would log, on the rows as a table and as records of a topic.
void expect_warning(const std::vector<std::string>& columns, const std::string& rows, const std::string& wanted,
                    const SettingValues& given = {}) {
  std::vector<SampledRecord> records;
  for (const std::string& row : split_texts(rows, "\n")) {
    std::vector<std::string> cells = split_texts(row, ",");
    for (std::size_t at = 0; at < cells.size(); ++at) cells[at] = fmt::format(R"("{}":"{}")", columns[at], cells[at]);
    records.push_back({"", std::nullopt, fmt::format("{{{}}}", fmt::join(cells, ","))});
  }
  const std::string table = fmt::format("{}\n{}", fmt::join(columns, ","), rows);
  for (const auto& sample : {sample_text(table, records.size()), sample_of(records)}) {
    std::string warnings;
    for (const Misreading& each : sample->read(Settings::from(given), kInputNow, Content::kEvents).misreadings)
      warnings += each.warning();
    EXPECT_TRUE(wanted.empty() ? warnings.empty() : warnings.find(wanted) != std::string::npos)
        << warnings << " on " << table.substr(0, 100);
  }
}

TEST(Misreadings, ShowInFieldsThatAreNotRead) {
  const std::string lines = numbered_rows("", "u{1},{0},s{1}\n");
  expect_warning({"user", "item_id", "sku"}, lines, "set input.item=sku");
  expect_warning({"user", "item_id", "sku"}, lines, "", {{"input.item", "item_id"}});
  expect_warning({"user", "item_id", "item"}, lines, "");

  const std::string changes = "1,2,insert\n1,2,delete\n";
  expect_warning({"user", "item", "change"}, changes, "set input.deleted=change=delete");
  expect_warning({"user", "item", "change"}, changes, "", {{"input.deleted", "change=delete"}});
  expect_warning({"user", "item", "type"}, changes, "", {{"types.insert", "view"}});
  expect_warning({"user", "item", "op"},
                 numbered_rows("", "u{1},i{0},r\n", 1100) + numbered_rows("", "u{1},i{0},d\n", 300),
                 "set input.deleted=op=d");

  const std::string orders = "1,2,buy,paid\n1,3,buy,Cancelled\n1,4,buy,failed\n";
  expect_warning({"user", "item", "type", "status"}, orders, "add status!=cancelled|failed to input.filter");
  expect_warning({"user", "item", "type", "status"}, orders, "", {{"input.filter", "status!=failed"}});
  expect_warning({"user", "item", "type", "status"}, "1,2,view,ok\n1,3,view,failed\n", "");
}

TEST(Misreadings, ShowInMoneyThatIsNotRead) {
  expect_warning({"user", "item", "type", "total"}, "u,a,buy,30\n", "set input.value=total");
  expect_warning({"user", "item", "type", "total"}, "u,a,buy,30\n", "", {{"input.value", "none"}});
  expect_warning({"user", "item", "type", "price", "total"}, "u,a,buy,10,30\n", "");
  expect_warning({"user", "item", "type", "price", "discount"}, "u,a,buy,10,5\n", "set input.discount=discount");
  expect_warning({"user", "item", "type", "price", "discount"}, "u,a,buy,10,0\n", "");
  expect_warning({"user", "item", "type", "value", "discount"}, "u,a,buy,10,5\n", "");
}

TEST(Misreadings, ShowInATotalThatEachLineRepeats) {
  const std::vector<std::string> columns = {"user", "item", "type", "order", "qty", "price", "revenue"};
  const std::string repeated = "u,a,buy,7,2,10,50\nu,b,buy,7,1,30,50\n";
  expect_warning(columns, repeated, "the order's total");
  expect_warning(columns, "u,a,buy,7,2,10,20\nu,b,buy,7,1,20,20\n", "");
  expect_warning(columns, repeated + "u,a,buy,8,1,10,10\nu,b,buy,8,1,30,30\n", "");
}

TEST(Misreadings, ShowInIds) {
  expect_warning({"user", "item"}, "kim@example.com,a\nlee,a\nKim@example.com,b\n", "another letter case");
  expect_warning({"user", "item"}, "kim,SKU-1\nlee,sku-1\n", "the item 'sku-1' also occurs in another letter case");
  expect_warning({"user", "item"}, "Kim,A\nKim,B\nlee,A\n", "");
  const std::string customers = numbered_rows("", "c{0},i{0}\nc{0},j{0}\n");
  expect_warning({"user", "item"}, customers + numbered_rows("", "0,i{0}\n", 10), "add it to input.missing");
  expect_warning({"user", "item"}, customers + numbered_rows("", "c7,i{0}\n", 6), "");
  expect_warning({"user", "item", "type", "alias"}, "old,a,view,d\nnew,x,identify,old\n",
                 "'old' of a login is also a user");
}

TEST(Misreadings, ShowInALineThatItemsShare) {
  const std::vector<std::string> columns = {"user", "item", "type", "order", "line", "time"};
  expect_warning(columns, "u,a,buy,7,G1,1\nu,b,buy,7,G1,2\n", "set input.line=none");
  expect_warning(columns, "u,a,buy,7,1,1\nu,a,buy,7,1,1\nu,b,buy,7,2,1\nu,c,buy,8,2,1\n", "");
}

TEST(Misreadings, ShowInSignsThatCurrenciesShare) {
  const std::vector<std::string> columns = {"user", "item", "type", "value"};
  expect_warning(columns, "u,a,buy,$5\nu,b,buy,$6\n", "");
  expect_warning(columns, "u,a,buy,$5\nu,b,buy,6 CAD\n", "the sign $ are read as the currency USD");
  expect_warning(columns, "u,a,buy,5 kr\n", "the sign kr");
}

TEST(Inspection, TellsListsOfItemsFromCompositeIds) {
  EXPECT_THAT(report_on(numbered_rows("user,item\n", "u{0},p{0}|p{1}\n")), HasSubstr("look like lists of ids"));
  EXPECT_THAT(report_on(numbered_rows("user,item\n", "u{0},p{0}|size{1}\n")), HasSubstr("reads as it is"));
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
  EXPECT_EQ(suggested_for(*sample_text("ann,purchase,Red Mug\nbob,view,Tall Jug\n")),
            (SettingValues{{"input.columns", "user,type,item"}}));
  EXPECT_EQ(suggested_for(*sample_text("user,item,time\n42.0,2,20240131\n")),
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
      inspection_report(*sample_text("user,item,type\n1,2,view\n1,2,$(it's)\n1,2,\x1b[2J\n"), {}, kInputNow);
  EXPECT_THAT(report, HasSubstr(R"(--set 'weights.$(it'\''s)=0')"));
  EXPECT_THAT(report, Not(HasSubstr("\x1b")));
}

TEST(Inspection, TheEndOfASampleIsNoDamage) {
  std::string log = "user,item,rating\n";
  for (int row = 0; row < 20'000; ++row) log += "1234,5678,5\n";
  const DryRun dry_run = sample_text(log, 10)->read({}, kInputNow, Content::kEvents);
  EXPECT_EQ(dry_run.events.size(), 10);
  EXPECT_THAT(dry_run.rejections, IsEmpty());
}

}  // namespace
}  // namespace freshet::testing
