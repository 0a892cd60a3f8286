#include "engine/events/numbers.h"
#include "tests/unit/input/shop_support.h"

namespace freshet::testing {
namespace {

TEST(Returns, AnyNegativeAmountMakesOneAndKeepsItsOrder) {
  EXPECT_THAT(shop_log("user,item,type,order,quantity,value,price\nu,a,buy,7,-2,10,\nu,a,buy,7,2,-10,\nu,a,buy,7,,,-5\n"
                       "u,a,buy,7,-2,-10,-5\nu,a,return,7,1,5,\nu,a,return,7,,,\n"),
              ElementsAre("u a return #7 x2 $10", "u a return #7 x2 $10", "u a return #7 x1 $5", "u a return #7 x2 $10",
                          "u a return #7 x1 $5", "u a return #7"));
  EXPECT_THAT(
      shop_log("user,item,type,qty,price\nu,a,buy,,-5\nu,a,buy,2,-5\nu,a,return,,5\n", {{"input.price", "price"}}),
      ElementsAre("u a return x1 $5", "u a return x2 $10", "u a return"));
}

TEST(Returns, MayNameOnlyTheirOrder) {
  EXPECT_THAT(shop_log("user,item,type,order,value\nu,,return,7,\nu,,return,7,4\nu,,buy,7,-4\nu,a,cancel_order,7,4\n"),
              ElementsAre("u return #7", "u return #7 $4", "u return #7 $4", "u return #7"));
  EXPECT_THAT(read_log("user,item,type,order,quantity,value\nu,,return,,,\nu,,return,7,2,\nu,,return,7,,some\n"),
              ElementsAre(HasSubstr("there is no item"), HasSubstr("there is no item"), HasSubstr("the value 'some'")));
}

TEST(Returns, OfNothingTakeNothing) {
  EXPECT_THAT(shop_log("user,item,type,order,line,qty,price,value\nu,a,return,7,,0,10,\nu,a,return,7,r1,0,,0.00\n"
                       "u,,return,7,,,,0\nu,a,return,7,,1,,0\n"),
              ElementsAre("u a return #7 x1"));
}

TEST(Returns, OfNoUnitsRefundOnlyMoney) {
  EXPECT_THAT(shop_log("user,item,type,order,qty,value,time\nu,a,return,7,0,5,9\nu,b,buy,7,0,-5,9\n"),
              ElementsAre("u return #7 line:9/a $5", "u return #7 line:9/b $5"));
  EXPECT_THAT(read_log("user,item,type,qty,value\nu,a,return,0,5\n"), ElementsAre(HasSubstr("needs an order")));
}

TEST(OrderLines, OneThatIsCorrectedToNothingIsWithdrawn) {
  EXPECT_THAT(shop_log("user,item,type,order,line,qty,price\nu,a,buy,7,1,0,10\nu,a,buy,7,,0,\n"),
              ElementsAre("u a delete #7 line:1", "u a purchase #7"));
}

TEST(Returns, OfOneItemInOneRecordAddUp) {
  EXPECT_THAT(shop_log(R"({"user":1,"type":"return","order":7,"value":9,"l":[{"id":2,"n":1},{"id":2,"n":2}]})",
                       {{"input.item", "l[*].id"}, {"input.quantity", "l[*].n"}}),
              ElementsAre("1 2 return #7 x3 $9"));
}

TEST(Amounts, OneThatIsUnreadableOrAmbiguousRejectsItsPurchaseAndNoView) {
  EXPECT_THAT(read_log("user|item|type|qty|value|currency\nu|a|buy|1|1,299|\nu|a|return|two||\nu|a|buy|1|5|points\n"
                       "u|a|view|two|1,299|points\n"),
              ElementsAre(HasSubstr("'1,299' could be a fraction or thousands"), HasSubstr("input.quantity=none"),
                          HasSubstr("the currency 'points'"), "u a view"));
  EXPECT_THAT(decode_value(R"({"user":1,"item":2,"type":"buy","order":{"id":7}})"), HasSubstr("input.order"));
  EXPECT_THAT(shop_log("user,item,type,value\nu,a,buy,high\n", {{"input.value", "none"}}), ElementsAre("u a purchase"));
  EXPECT_THAT(read_log("user,item,type,order_id,basket_id\nu,a,buy,1,2\nu,b,buy,1,1\nu,c,buy,,1\nu,d,view,1,2\n"),
              ElementsAre(HasSubstr("name the right one in input.order"), "u b purchase", "u c purchase", "u d view"));
}

TEST(Amounts, ACommaThatCannotMarkThousandsIsADecimalMark) {
  EXPECT_EQ(parse_decimal("0,125"), 0.125);
  EXPECT_EQ(parse_decimal("-1234,500"), -1234.5);
  EXPECT_EQ(parse_decimal("-1,125"), std::nullopt);
}

TEST(Amounts, APriceStandsInForAMissingValue) {
  EXPECT_THAT(shop_log("user,item,type,qty,unit_price,revenue\nu,a,buy,2,3,\nu,a,buy,2,3,5\n"),
              ElementsAre("u a purchase x2 $6", "u a purchase x2 $5"));
  EXPECT_THAT(shop_log(R"({"user":1,"type":"buy","price":10,"l":[2,3]})", {{"input.item", "l[*]"}}),
              ElementsAre("1 2 purchase $5", "1 3 purchase $5"));
}

TEST(OrderLines, AProductLineIsNotTakenForTheIdOfOne) {
  const std::string log =
      "user,item,type,order,line,time\nu,a,buy,7,Garden,1\nu,b,buy,7,10,1\nu,c,buy,7,20,1\n"
      "u,d,buy,7,10,1\nu,b,buy,7,10,1\nu,e,buy,7,10,2\n";
  EXPECT_THAT(read_log(log), ElementsAre(HasSubstr("'Garden' has no digit"), "u b purchase @1", "u c purchase @1",
                                         HasSubstr("input.line=none"), "u b purchase @1", "u e purchase @2"));
  for (const char* setting : {"none", "line"}) EXPECT_EQ(events_in(log, {{"input.line", setting}}).size(), 6U);
  const std::string sent = encode_event(events_in(log, {{"input.line", "line"}}).at(0));
  EXPECT_THAT(shop_log(sent), ElementsAre("u a purchase #7 line:Garden"));
}

TEST(Times, EightDigitsAreADateOnlyWhereThatIsCertain) {
  const std::string log = "user,item,time\nu,a,20240501\n";
  EXPECT_THAT(read_log(log), ElementsAre(HasSubstr("input.dates=compact or input.dates=epoch")));
  EXPECT_THAT(read_log(log, {{"input.dates", "epoch"}}), ElementsAre("u a @20240501"));
  EXPECT_THAT(read_log(log, {{"input.dates", "compact"}}), ElementsAre("u a @1714521600"));
  EXPECT_THAT(read_log("user,item,date\nu,a,20240501\n"), ElementsAre("u a @1714521600"));
}

TEST(Currencies, ComeFromTheirFieldOrTheAmount) {
  EXPECT_THAT(shop_log("user|item|type|value|Currency Code\nu|a|buy|5|jpy\nu|a|buy|15.00 EUR|\nu|a|buy|2.199,00 €|USD\n"
                       "u|a|buy|$5|CAD\nu|a|buy|$5|\nu|a|buy|49 kr|\nu|a|buy|-£5|\nu|a|buy|5|€\nu|a|buy|5|null\n"),
              ElementsAre("u a purchase $5 JPY", "u a purchase $15 EUR", "u a purchase $2199 EUR",
                          "u a purchase $5 CAD", "u a purchase $5 USD", "u a purchase $49 SEK", "u a return $5 GBP",
                          "u a purchase $5 EUR", "u a purchase $5"));
  EXPECT_THAT(read_log("user,item,type,value,c\nu,a,buy,5,points\n", {{"input.currency", "c"}}),
              ElementsAre(HasSubstr("the currency 'points'")));
}

TEST(Currencies, AmountsAreReadAsPeopleWriteThem) {
  const std::pair<const char*, double> amounts[] = {{"EUR 15", 15},
                                                    {"1 234,50 zł", 1234.5},
                                                    {"CHF 1'234.50", 1234.5},
                                                    {"¥1,700", 1700},
                                                    {"1,234,567", 1234567},
                                                    {"($5.00)", -5},
                                                    {"$-5", -5},
                                                    {"5,- €", 5},
                                                    {"$.50", 0.5},
                                                    {"kr. 49", 49},
                                                    {"$15 CAD", 15},
                                                    {"1e3", 1000},
                                                    {"+5", 5},
                                                    {"\u22125", -5},
                                                    {"1\u00a0234\u00a0€", 1234}};
  for (const auto& [text, number] : amounts) EXPECT_EQ(parse_amount_of_money(text), number) << text;
  for (const char* text : {"", "€", "1,000", "1,759 €", "12 PCS", "2 cup", "--5", "1 2", "1-2", "1.2.3", "p7", "5+"})
    EXPECT_EQ(parse_amount_of_money(text), std::nullopt) << text;
}

TEST(OrderLines, SeveralItemsNeverShareALine) {
  const SettingValues paths = {{"input.item", "l[*].sku"}, {"input.line", "l[*].id,line"}};
  EXPECT_THAT(shop_log(R"({"user":1,"type":"buy","line":9,"l":[{"sku":"a"},{"sku":"b"},{"sku":"b"}]})", paths),
              ElementsAre("1 a purchase line:9/a", "1 b purchase line:9/b x2"));
  EXPECT_THAT(shop_log(R"({"user":1,"type":"buy","l":[{"sku":"a","id":1},{"sku":"a","id":2}]})", paths),
              ElementsAre("1 a purchase line:1", "1 a purchase line:2"));
  EXPECT_THAT(shop_log("user,item,type,order,Line Item ID\nu,a,buy,7,1\nu,a,view,7,1\nu,a,buy,null,[object Object]\n"),
              ElementsAre("u a purchase #7 line:1", "u a view", "u a purchase"));
}

TEST(Aliases, WhatAScriptWritesForNothingIsNone) {
  EXPECT_THAT(shop_log(R"({"user":"kim","alias":"null","item":1}
{"user":"kim","alias":"[object Object]","item":1})"),
              ElementsAre("kim 1", "kim 1"));
  EXPECT_THAT(decode_value(R"({"alias":"null","item":1})"), StartsWith("missing_field"));
}

class ChangedRows : public ::testing::Test {
 protected:
  std::vector<Event> decode(std::optional<std::string_view> key, std::optional<std::string_view> value) {
    std::vector<Event> events;
    decoded = decoder.decode({key, value, 99 * kSecond}, kInputNow, events);
    return events;
  }
  std::string line_of(std::optional<std::string_view> key, const std::string& more) {
    return decode(key, R"({"op":"c","after":{"user":"u","item":"a","type":"buy","order":"A")" + more + "}}").at(0).line;
  }

  RecordDecoder decoder = decoder_for({{"input.preset", "debezium"}});
  Decoded decoded;
};

TEST_F(ChangedRows, ThePrimaryKeyIsTheLine) {
  EXPECT_EQ(line_of({}, R"(,"id":1)"), "1");
  EXPECT_EQ(line_of(R"({"schema":{},"payload":{"pk":2}})", ""), "2");
  EXPECT_EQ(line_of(R"({"order":"A","n":2})", ""), "A/2");
  EXPECT_EQ(line_of(R"({"database":"d","table":"t","pk.n":3})", ""), "3");
  EXPECT_EQ(line_of(R"({"database":"d","table":"t","_uuid":"x"})", ""), "");
  EXPECT_EQ(line_of(R"({"user":"u"})", ""), "");
  EXPECT_EQ(line_of(R"({"order":"A"})", ""), "A/a");
  EXPECT_EQ(line_of("\xff", R"(,"id":1)"), "1");
  EXPECT_EQ(line_of(R"({"id":1})", R"(,"id":1,"line_id":4)"), "4");
}

TEST_F(ChangedRows, ALaterStatementHasALaterTimeAndStaysWithItsOrder) {
  const auto time_at = [this](int changed) {
    const std::string row = R"({"id":1,"user":"u","item":"a","type":"buy","order":"A","created_at":1700000000})";
    return decode({}, fmt::format(R"({{"op":"u","after":{},"ts_ms":{}000}})", row, changed)).at(0).time.value_or(0);
  };
  EXPECT_LT(time_at(1'700'000'001), time_at(1'700'000'002));
  EXPECT_EQ(time_at(1'790'000'000) / kSecond, 1'700'000'000);
}

TEST_F(ChangedRows, ADeletedOneWithdrawsOnlyItsLine) {
  EXPECT_THAT(
      shop_log(R"({"op":"d","before":{"id":1,"user":"u","item":"a","type":"buy","order":"A","value":5},"ts_ms":1}
{"op":"d","before":{"id":2,"user":"u","item":"a","type":"return","order":"A"},"ts_ms":1}
{"op":"d","before":{"user":"u","item":"a","type":"return","order":"A"},"ts_ms":1}
{"op":"d","before":{"id":3,"user":"u","item":"a","rating":4},"ts_ms":1})",
               {{"input.preset", "debezium"}}),
      ElementsAre("u a delete #A line:1", "u a delete #A line:2", "u a delete"));
  EXPECT_THAT(shop_log("Op,id,user,item,order\nI,1,u,a,A\nD,1,u,a,A\n",
                       {{"input.deleted", "Op=D"}, {"input.default_type", "purchase"}}),
              ElementsAre("u a purchase #A line:1", "u a delete #A line:1"));
}

TEST_F(ChangedRows, ATombstoneDeletesUnlessItFollowsItsDeletedRow) {
  const std::string key = R"({"user_id":1,"product_id":2})";
  EXPECT_EQ(brief(decode(key, {}).at(0)), "1 2 delete @99");
  EXPECT_EQ(brief(decode(key, R"({"op":"d","before":)" + key + R"(,"ts_ms":5})").at(0)), "1 2 delete @5");
  EXPECT_THAT(decode(key, {}), IsEmpty());
  EXPECT_EQ(decoded.outcome, Decoded::kAccepted);
  EXPECT_THAT(decode(R"({"id":1})", {}), IsEmpty());
  EXPECT_THAT(decoded.rejection.message, HasSubstr("delete.tombstone.handling.mode=rewrite"));
}

TEST_F(ChangedRows, ADateIsTheNumberOfItsDay) {
  EXPECT_EQ(decode({}, R"({"op":"c","after":{"user":1,"item":2,"order_date":20788}})").at(0).time,
            parse_time("2026-12-01"));
}

std::vector<std::string> shopify_order(const std::string& more) {
  return shop_log(R"({"name":"1","customer":{"id":5},"created_at":1,"currency":"EUR","line_items":[{"id":11,"sku":"M",)"
                  R"("quantity":2,"price":"50.00","total_discount":"9","discount_allocations":[{"amount":"30"},)"
                  R"({"amount":"10"}]},{"id":12,"sku":"C","quantity":1,"price":"5.00"}])" +
                      more + "}",
                  {{"input.preset", "shopify"}});
}

TEST(ShopifyOrders, EarnWhatWasPaidAndRefundWhatWasPaidBack) {
  EXPECT_THAT(shopify_order(
                  R"(,"cancelled_at":null,"refunds":[{"created_at":2,"transactions":[{"kind":"refund","amount":"33"}],)"
                  R"("refund_line_items":[{"id":21,"quantity":1,"subtotal":30,"restock_type":"return",)"
                  R"("line_item":{"sku":"M"}}]},{"created_at":3,"refund_line_items":[],"transactions":[)"
                  R"({"id":31,"kind":"refund","status":"failure","amount":"4"},{"id":32,"kind":"void","amount":"4"},)"
                  R"({"id":33,"kind":"refund","amount":"0.00"},{"id":34,"kind":"refund","amount":"4"}]}])"),
              ElementsAre("5 M purchase #1 line:11 x2 $60 EUR", "5 C purchase #1 line:12 x1 $5 EUR",
                          "5 M return #1 line:21 x1 $30 EUR", "5 return #1 line:34 $4 EUR"));
}

TEST(ShopifyOrders, RefundedShippingIsNotTakenFromTheRevenue) {
  const auto refund = [](const std::string& paid, const std::string& shipping) {
    return shopify_order(R"(,"refunds":[{"created_at":3,"transactions":[{"id":31,"kind":"refund","amount":")" + paid +
                         R"("}],)" + shipping + "}]");
  };
  const std::string adjustment = R"("order_adjustments":[{"kind":"refund_discrepancy","amount":"-3.00"},)"
                                 R"({"kind":"shipping_refund","amount":"-5.00","tax_amount":"-1.00"}])";
  EXPECT_EQ(refund("6", adjustment), shopify_order(""));
  EXPECT_EQ(refund("9", adjustment).back(), "5 return #1 line:31 $3 EUR");
  EXPECT_EQ(refund("5", R"("refund_shipping_lines":[{"subtotal_amount_set":{"shop_money":{"amount":"5.00"}}}])"),
            shopify_order(""));
}

TEST(ShopifyOrders, InTheExportLoseWhatWasRefunded) {
  EXPECT_THAT(shop_log("Name,Email,Currency,Subtotal,Lineitem quantity,Lineitem price,Lineitem sku,Refunded Amount\n"
                       "1,k,EUR,50,2,20,M,20.00\n1,k,,,1,10,C,\n2,k,EUR,10,1,10,C,0.00\n",
                       {{"input.preset", "shopify"}}),
              ElementsAre("k return #1 line:refunded $20 EUR", "k M purchase #1 x2 $40 EUR",
                          "k C purchase #1 x1 $10 EUR", "k C purchase #2 x1 $10 EUR"));
}

TEST(ShopifyOrders, ThatAreCancelledOrTestsAreNotBought) {
  EXPECT_THAT(shopify_order(R"(,"cancelled_at":9)"), ElementsAre("5 return #1"));
  EXPECT_THAT(shopify_order(R"(,"financial_status":"voided")"), ElementsAre("5 return #1"));
  EXPECT_THAT(shopify_order(R"(,"test":true)"), IsEmpty());
  EXPECT_THAT(
      shop_log("Name,Email,Currency,Lineitem quantity,Lineitem price,Lineitem sku,Lineitem discount,Cancelled at\n"
               "1,k,EUR,2,3.00,M,1.00,\n1,k,,1,4.00,C,0.00,\n2,k,EUR,1,3.00,M,0.00,2024-01-01\n2,k,,1,4,C,0,\n",
               {{"input.preset", "shopify"}}),
      ElementsAre("k M purchase #1 x2 $5 EUR", "k C purchase #1 x1 $4 EUR", "k return #2", "k return #2"));
}

TEST(ShopifyOrders, InTheExportShareADiscountOnTheWholeOrder) {
  const std::string orders =
      "Name,Email,Subtotal,Lineitem quantity,Lineitem price,Lineitem sku\n"
      "1,k,60.00,2,40.00,M\n1,k,,1,20.00,C\n2,l,9.00,1,5.00,M\n2,l,,1,4.00,\n3,m,0.00,1,5.00,M\n";
  EXPECT_THAT(
      read_log(orders, {{"input.preset", "shopify"}}),
      ElementsAre("k M purchase", "k C purchase", "l M purchase", StartsWith("line 5 missing_field"), "m M purchase"));
  EXPECT_THAT(
      shop_log(orders, {{"input.preset", "shopify"}, {"input.filter", "Lineitem sku!="}}),
      ElementsAre("k M purchase #1 x2 $48", "k C purchase #1 x1 $12", "l M purchase #2 x1 $5", "m M purchase #3 x1"));
}

TEST(Presets, AnApiMayWrapItsRecords) {
  const std::string order = R"({"name":"1","customer":{"id":5},"line_items":[{"sku":"M"}]})";
  EXPECT_THAT(shop_log(R"({"orders":[)" + order + "," + order + "]}\n{\"orders\":[]}\n{\"order\":" + order + "}",
                       {{"input.preset", "shopify"}}),
              ElementsAre("5 M purchase #1", "5 M purchase #1", "5 M purchase #1"));
  EXPECT_THAT(shop_log(R"({"api_key":"k","events":[{"event_type":"revenue_amount","user_id":"kim","productId":"x",)"
                       R"("price":-5,"currency":"EUR"}]})",
                       {{"input.preset", "amplitude"}}),
              ElementsAre("kim x return x1 $5 EUR"));
}

TEST(Presets, SegmentErasesCancelsAndLinksBothIds) {
  EXPECT_THAT(
      shop_log(R"({"type":"delete","userId":"kim"}
{"type":"track","event":"Order Cancelled","userId":"kim","properties":{"order_id":9,"total":5,"products":[{"sku":1},{"sku":2}]}}
{"type":"track","event":"Order Refunded","userId":"kim","properties":{"order_id":9,"total":5,"currency":"usd"}}
{"batch":[{"type":"alias","previousId":"a","anonymousId":"b","userId":"kim"}]})",
               {{"input.preset", "segment"}}),
      ElementsAre("kim delete_user", "kim return #9", "kim return #9 $5 USD", "kim identify ~a", "kim identify ~b"));
  EXPECT_THAT(decode_value(R"({"type":"track","event":"Delete","userId":"kim"})", {{"input.preset", "segment"}}),
              StartsWith("missing_field"));
}

TEST(Presets, Ga4HasGiftsListsWithoutIdsAndItsCurrencyAmongParameters) {
  EXPECT_THAT(
      shop_log(
          R"j({"event_name":"select_item","user_id":"k","items":[{"item_id":"x","item_list_id":"(not set)","item_list_name":"home"}]}
{"event_name":"purchase","user_id":"k","event_params":[{"key":"a","value":{"string_value":"currency"}},{"value":{"string_value":"EUR"},"key":"currency"}],"ecommerce":{"purchase_revenue":55},"items":[{"item_id":"gift"},{"item_id":"x","item_revenue":50}]}
{"event_name":"refund","user_id":"k","ecommerce":{"transaction_id":"T"},"items":[{"item_id":"(not set)"}]})j",
          {{"input.preset", "ga4"}}),
      ElementsAre("k x click in:home", "k gift purchase", "k x purchase $50 EUR", "k return #T"));
}

TEST(Presets, SnowplowsUserMayBeAnEntity) {
  const auto view = [](const char* is_guest) {
    return fmt::format(R"({{"event":"product_view","domain_userid":"d","contexts_{0}product_1":[{{"id":"x"}}],)"
                       R"("contexts_{0}user_1":[{{"id":"kim","is_guest":{1}}}]}})"
                       "\n",
                       "com_snowplowanalytics_snowplow_ecommerce_", is_guest);
  };
  EXPECT_THAT(shop_log(view("false") + view("true"), {{"input.preset", "snowplow"}}),
              ElementsAre("kim x view ~d", "alias:d x view"));
}

}  // namespace
}  // namespace freshet::testing
