#include <fmt/format.h>

#include "app/presets/presets.h"
#include "connectors/formats/limits.h"
#include "connectors/sorting/packed_events.h"
#include "engine/base/errors.h"
#include "tests/unit/input/shop_support.h"

namespace freshet::testing {
namespace {

TEST(Purchases, HaveOrdersQuantitiesAndValues) {
  EXPECT_THAT(shop_log("user,item,type,InvoiceNo,qty,revenue\nu,a,buy,7,2,\"$1,234.50\"\nu,a,view,7,-2,5\nu,a,buy,C7,-"
                       "1,-3\nu,b,buy,NA,NA,-\n"),
              ElementsAre("u a purchase #7 x2 $1234.5 USD", "u a view", "u a return #C7 x1 $3", "u b purchase"));
  EXPECT_THAT(shop_log("user,item,type,qty,price\nu,a,buy,2,3\n", {{"input.price", "price"}}),
              ElementsAre("u a purchase x2 $6"));
  EXPECT_THAT(read_log("user,item,type,n\nu,a,buy,many\n", {{"input.quantity", "n"}}),
              ElementsAre(HasSubstr("the quantity 'many'")));
  EXPECT_THAT(shop_log(R"({"user":1,"type":"buy","value":10,"items":[2,3,4]})", {{"input.item", "items[*]"}}),
              ElementsAre("1 2 purchase $3.3334", "1 3 purchase $3.3333", "1 4 purchase $3.3333"));
}

TEST(Purchases, AnOrdersValueIsSplitByThePricesOfItsLines) {
  const auto order = [](const std::string& products) {
    return shop_log(R"({"type":"track","event":"Order Completed","userId":"u","properties":{"revenue":90,"products":)" +
                        products + "}}",
                    {{"input.preset", "segment"}});
  };
  EXPECT_THAT(order(R"([{"sku":"a","price":5,"quantity":2},{"sku":"b","price":"90.00"},{"sku":"gift","price":0}])"),
              ElementsAre("u a purchase x2 $9", "u b purchase $81", "u gift purchase"));
  for (const char* unusable :
       {R"([{"sku":"a","price":5},{"sku":"b"}])", R"([{"sku":"a","price":0},{"sku":"b","price":0}])"})
    EXPECT_THAT(order(unusable), ElementsAre("u a purchase $45", "u b purchase $45"));
}

TEST(Purchases, AnOrdersLinesOfOneItemAddUpButDuplicatesDoNot) {
  const SettingValues paths = {
      {"input.item", "item,lines[*].id"}, {"input.quantity", "lines[*].n"}, {"input.time", "lines[*].at"}};
  const std::string order = R"({"user":1,"type":"buy","value":30,"lines":[{"id":"a","n":2},{"id":"b"},{"id":"a"}]})";
  EXPECT_THAT(shop_log(order, paths), ElementsAre("1 b purchase $10", "1 a purchase x3 $20"));
  const auto events_of_record = [&paths](const std::string& json) {
    std::vector<Event> events;
    decoder_for(paths).decode({std::nullopt, json}, kInputNow, events);
    return events.size();
  };
  EXPECT_EQ(events_of_record("[" + order + "," + order + "]"), 4);
  EXPECT_EQ(events_of_record(R"([{"user":1,"type":"buy","item":2},{"user":1,"type":"buy","item":2}])"), 2);
  EXPECT_EQ(events_of_record(R"({"user":1,"type":"buy","lines":[{"id":2,"at":5},{"id":2,"at":5}]})"), 2);
}

TEST(Purchases, AnAccountantsMinusIsAReturn) {
  EXPECT_THAT(shop_log("user,item,type,qty\nu,a,buy,(2)\nu,a,buy,2-\nu,a,buy,-\n"),
              ElementsAre("u a return x2", "u a return x2", "u a purchase"));
}

TEST(Purchases, TheLongestOrderIsReadLineByLine) {
  std::string lines;
  for (std::size_t at = 0; at < kMaxEventsPerRecord; ++at) lines += fmt::format(R"({{"id":{0},"n":{0}}},)", at);
  lines.pop_back();
  const std::vector<Event> events = events_in(R"({"user":1,"type":"buy","lines":[)" + lines + "]}",
                                              {{"input.item", "lines[*].id"}, {"input.quantity", "lines[*].n"}});
  ASSERT_EQ(events.size(), kMaxEventsPerRecord);
  EXPECT_EQ(events[1114].quantity, 1114);
}

TEST(Aliases, StandInForAUserOrAreHandedToOne) {
  EXPECT_THAT(
      shop_log("user,alias,item,type,scenario\n,a,x,view,home\nkim,a,,identify,\nkim,a,,ping,\nkim,a,x,impression,\n"
               "kim,,x,impression,\nkim,,x,impression,home\nalias:b,a,x,view,\n",
               {{"types.ping", "ignore"}}),
      ElementsAre("alias:a x view in:home", "kim identify ~a", "kim identify ~a", "kim identify ~a",
                  "kim x impression in:home", "alias:b x view"));
  EXPECT_THAT(decode_value(R"({"type":"identify","user":"kim"})"), StartsWith("missing_field"));
  EXPECT_EQ(decode_value(R"({"user":1,"item":2,"alias":{"a":1},"scenario":[1]})"), "1 2");
  for (const Event& event : events_in("user,alias,item\n,a,x\nkim,a,x\n")) EXPECT_EQ(key_of(event), "a");
}

TEST(EventJson, EveryFieldSurvivesSendingAndSorting) {
  for (
      const std::string json :
      {R"({"user":"kim","item":"b","alias":"a","type":"purchase","scenario":"home","order":"7","quantity":0.25,"value":12.0001})",
       R"({"user":"kim","item":"b","type":"return","order":"7","quantity":2,"value":3,"currency":"EUR","line":"r1"})",
       R"({"user":"kim","type":"return","order":"7"})", R"({"user":"kim","type":"return","order":"7","value":3})",
       R"({"user":"kim","item":"b","type":"delete","order":"7","line":"1"})",
       R"({"user":"kim","type":"delete","order":"7","line":"r1"})", R"({"user":"alias:a","item":"b","type":"return"})",
       R"({"user":"kim","alias":"a","type":"identify"})",
       R"({"freshet":1,"user":"NA","item":"b","type":"impression","scenario":"home"})",
       R"({"item":"b","type":"item","attributes":{"a":9.50,"b":"9","c":["x|y"],"d":null,"e":false,"f":[],"g":1e+300}})"}) {
    std::string packed;
    pack_events(events_in(json), packed);
    std::vector<Event> events;
    unpack_events(packed, events);
    ASSERT_EQ(events.size(), 1) << json;
    EXPECT_EQ(encode_event(events[0]), json);
  }
  const SettingValues weighted = {{"weights.return", "1"}};
  const std::string sent = encode_event({Action::kReturn, "u", "a"}, Settings::from(weighted).input);
  EXPECT_THAT(shop_log(sent, weighted), ElementsAre("u a return"));
  EXPECT_EQ(events_in("user,item,type\nu,a,return\n", weighted).at(0).action, Action::kInteract);
}

TEST(ForeignLogs, TypesAndStandInsAreMapped) {
  EXPECT_THAT(read_log("user,item,type\nu,a,2.0\nu,a,Un-like\n", {{"types.2", "cart"}, {"types.un like", "delete"}}),
              ElementsAre("u a cart", "u a delete"));
  EXPECT_THROW(read_log("user,item\n", {{"types.a", "nothing"}}), UsageError);
  EXPECT_THAT(read_log("user,item,type\nNA,a,view\nNA,,delete_user\n"),
              ElementsAre(HasSubstr("input.missing"), "NA delete_user"));
  EXPECT_THAT(read_log("user,item\nNA,a\n", {{"input.missing", ""}}), ElementsAre("NA a"));
  EXPECT_EQ(
      decode_value(R"j({"a":"undefined","b":1,"l":["(not set)",2]})j", {{"input.user", "a,b"}, {"input.item", "l[*]"}}),
      "1 2");
  EXPECT_THAT(read_log("user,item,rating,time\nu,a,0,0001-01-01T00:00:00Z\nu,b,1,1970-01-01 01\n",
                       {{"input.unrated", "0"}, {"ratings.scale", "1,10"}}),
              ElementsAre("u a", "u b =100 @3600"));
}

TEST(ForeignLogs, CountsAndOutcomesTellTheStrength) {
  const std::string log = "user,item,n\nu,a,0\nu,b,1\nu,c,12\nu,d,5000000\n";
  EXPECT_THAT(read_log(log, {{"input.count", "n"}}), ElementsAre("u b", "u c count_10", "u d count_1000000"));
  EXPECT_THAT(shop_log("user,item,click,scenario\nu,a,0,home\nu,b,1,home\nu,c,0,\n", {{"input.outcome", "click"}}),
              ElementsAre("u a impression in:home", "u b in:home"));
}

TEST(ForeignLogs, FiltersCompareNumbersAndTimes) {
  const auto passing = [](const std::string& filter) {
    return read_log("user,item,n,day\nu,a,9,2024-01-01\nu,b,10,2024-02-01\nu,c,,\n", {{"input.filter", filter}});
  };
  EXPECT_THAT(passing("n>9"), ElementsAre("u b"));
  EXPECT_THAT(passing("n <= 9"), ElementsAre("u a"));
  EXPECT_THAT(passing("n>=9,day<2024-01-15"), ElementsAre("u a"));
  EXPECT_THROW(passing("n>many"), UsageError);
}

TEST(ForeignLogs, APathGoesOnIntoAStringOrACell) {
  const SettingValues values = {{"input.item", "props.lines[*].sku"}, {"input.filter", "props.bot!=true"}};
  EXPECT_EQ(decode_value(R"({"user":1,"props":"{\"lines\":\"[{\\\"sku\\\":2},{\\\"sku\\\":3}]\"}"})", values),
            "1 2; 1 3");
  EXPECT_THAT(decode_value(R"({"user":1,"props":"{\"lines\":[{\"sku\":2}"})", values), StartsWith("missing_field"));
  EXPECT_THAT(
      read_log("User ID,Props\n1,\"{\"\"lines\"\":[{\"\"sku\"\":2},{\"\"sku\"\":3}]}\"\n4,\"{\"\"bot\"\":true}\"\n",
               values),
      ElementsAre("1 2", "1 3"));
}

TEST(ForeignLogs, SettingsForATopicStillReadAPlainBackfill) {
  for (const auto& [name, text] : preset_files()) {
    for (const char* content : {"user,item,type,rating,time\nu,a,,4,5\nu,a,delete,,6\n",
                                "{\"user\":\"u\",\"item\":\"a\",\"rating\":4,\"time\":5}\n"
                                "{\"user\":\"u\",\"item\":\"a\",\"type\":\"delete\",\"time\":6}\n"})
      EXPECT_THAT(read_log(content, {{"input.preset", name}}), ElementsAre("u a =400 @5", "u a delete @6"))
          << name << content;
  }
  EXPECT_THAT(read_log(R"({"user":1,"item":2,"type":"delete"})", {{"input.type", "event"}}), ElementsAre("1 2 delete"));
}

TEST(Presets, OtherSettingsWin) {
  EXPECT_THAT(shop_log(R"({"event":"Product Viewed","uid":1,"properties":{"sku":2}})",
                       {{"input.preset", "segment"}, {"input.user", "uid"}, {"weights.Product Viewed", "2"}}),
              ElementsAre("1 2 product_viewed"));
  EXPECT_THROW(Settings::from({{"input.preset", "other"}}), UsageError);
  EXPECT_THROW(Settings::from({{"items.preset", "ga4"}}), UsageError);
}

TEST(Presets, Segment) {
  EXPECT_THAT(shop_log(R"({"type":"page","anonymousId":"a"}
{"type":"track","event":"Product List Viewed","anonymousId":"a","properties":{"list_id":"home","products":[{"product_id":"x"}]}}
{"type":"track","event":"Product Viewed","anonymousId":"a","properties":{"product_id":"x","sku":"s","rating":4.2}}
{"type":"identify","anonymousId":"a","traits":{}}
{"type":"alias","previousId":"a","userId":"kim"}
{"type":"track","event":"Order Completed","userId":"kim","properties":{"order_id":9,"revenue":5,"products":[{"product_id":"x","quantity":2},{"product_id":"y"}]}}
{"type":"track","event":"Product Reviewed","userId":"kim","properties":{"product_id":"x","rating":"5"}}
{"type":"track","event":"Order Refunded","userId":"kim","properties":{"products":[{"product_id":"y"}]}})",
                       {{"input.preset", "segment"}}),
              ElementsAre("alias:a x impression in:home", "alias:a x view", "kim identify ~a",
                          "kim x purchase #9 x2 $2.5", "kim y purchase #9 $2.5", "kim x =500", "kim y return"));
}

TEST(Presets, Ga4) {
  EXPECT_THAT(shop_log(R"j({"event_name":"click","user_pseudo_id":"1.2","items":[]}
{"event_name":"view_item_list","user_id":"kim","user_pseudo_id":"1.2","items":[{"item_id":"x","item_list_id":"(not set)"},{"item_id":"y"}]}
{"event_name":"purchase","user_id":"kim","ecommerce":{"transaction_id":"9","purchase_revenue":9},"items":[{"item_id":"x","quantity":"2","item_revenue":4}]}
{"event_name":"refund","user_id":"kim","items":[{"item_id":"x"}]})j",
                       {{"input.preset", "ga4"}}),
              ElementsAre("kim identify ~1.2", "kim x purchase #9 x2 $4", "kim x return"));
}

TEST(Presets, Amplitude) {
  EXPECT_THAT(
      shop_log(R"({"event_type":"$identify","user_id":"kim","device_id":"d","event_time":"2024-03-01 07:00:00.123000"}
{"event_type":"revenue_amount","device_id":"d","event_properties":{"$productId":"x","$quantity":2,"$price":3}}
{"event_type":"revenue_amount","user_id":"kim","event_properties":{"$productId":"x","$revenue":-6}})",
               {{"input.preset", "amplitude"}}),
      ElementsAre("kim identify ~d", "alias:d x purchase x2 $6", "kim x return $6"));
}

TEST(Presets, Snowplow) {
  const auto action = [](std::string_view fields) {
    return fmt::format(
        R"({{"user_id":"kim","event":"unstruct","unstruct_event_{0}snowplow_ecommerce_action_1":{{{1}}},)"
        R"("contexts_{0}product_1":[{{"id":"x"}}],"contexts_{0}transaction_1":[{{"transaction_id":"9","revenue":4}}]}})"
        "\n",
        "com_snowplowanalytics_snowplow_ecommerce_", fields);
  };
  EXPECT_THAT(
      shop_log(action(R"("type":"list_click","name":"home")") + action(R"("type":"transaction")") +
                   action(R"("type":"refund")") +
                   R"({"user_id":"kim","event":"transaction","tr_orderid":"8"}
{"user_id":"kim","event":"transaction_item","ti_orderid":"8","ti_sku":"y","ti_quantity":2,"ti_price":1})",
               {{"input.preset", "snowplow"}}),
      ElementsAre("kim x click in:home", "kim x purchase #9 $4", "kim x return #9 $4", "kim y purchase #8 x2 $2"));
}

TEST(Presets, Shopify) {
  const SettingValues shopify = {{"input.preset", "shopify"}};
  EXPECT_THAT(
      shop_log(
          "Name,Email,Financial Status,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Notes\n"
          "#1,k@example.com,paid,2,Mug,3.00,M,\"To the door\nof the house\nat the end\nof the road\nup the hill\"\n"
          "#1,,,1,Tall Jug,4.00,,\n#2,l@example.com,refunded,1,Mug,3.00,M,\n#2,l@example.com,,1,Cup,3.00,C,\n",
          shopify),
      ElementsAre("k@example.com M purchase ##1 x2 $6", "k@example.com Tall Jug purchase ##1 x1 $4",
                  "l@example.com return ##2", "l@example.com return ##2"));
  EXPECT_THAT(
      read_log(
          R"({"name":"#1","customer":{"id":5},"created_at":1,"line_items":[{"sku":"M"},{"sku":"C"}],)"
          R"("refunds":[{"created_at":2,"refund_line_items":[{"restock_type":"no_restock","line_item":{"sku":"C"}}]}]})",
          shopify),
      ElementsAre("5 M purchase @1", "5 C purchase @1", "5 C return @2"));
}

TEST(Presets, AnUpdateThatMovesARowDeletesWhatItGave) {
  EXPECT_THAT(
      read_log(R"({"op":"u","before":{"user":1,"sku":2,"stars":4},"after":{"user":1,"sku":3,"stars":4},"ts_ms":6}
{"op":"u","before":{"user":1,"sku":3,"stars":4},"after":{"user":1,"sku":3,"stars":5},"ts_ms":7}
{"op":"u","before":{"user":null,"sku":null},"after":{"user":1,"sku":3,"stars":2},"ts_ms":8}
{"op":"u","before":null,"after":{"user":1,"sku":3,"stars":1},"ts_ms":9})",
               {{"input.preset", "debezium"}}),
      ElementsAre("1 2 delete @6", "1 3 =400 @6", "1 3 =500 @7", "1 3 =200 @8", "1 3 =100 @9"));
  EXPECT_THAT(read_log(R"({"type":"update","ts":2,"data":{"user":1,"item":2,"type":"like"},"old":{"user":7}})",
                       {{"input.preset", "maxwell"}}),
              ElementsAre("7 2 delete @2", "1 2 like @2"));

  const auto purchases = read_log(
      R"({"type":"update","ts":2,"data":{"id":5,"user":1,"item":2,"type":"purchase","order":"A"},"old":{"item":3}}
{"type":"update","ts":3,"data":{"id":5,"user":8,"item":2,"type":"purchase","order":"A"},"old":{"user":1}})",
      {{"input.preset", "maxwell"}});
  EXPECT_THAT(purchases, ElementsAre(::testing::StartsWith("1 2 purchase"), ::testing::StartsWith("1 2 delete"),
                                     ::testing::StartsWith("8 2 purchase")));
}

TEST(Presets, ChangeStreams) {
  EXPECT_THAT(
      read_log(R"({"op":"c","after":{"user_id":1,"sku":2,"stars":4,"created_at":5},"source":{"ts_ms":6,"table":"r"}}
{"op":"c","after":{"user_id":1,"sku":3},"source":{"table":"other"}}
{"payload":{"op":"d","before":{"user_id":1,"sku":2,"stars":0,"created_at":0},"after":null,"ts_ms":7},"schema":{}}
{"user_id":1,"sku":4,"__deleted":"true"}
{"op":"r","after":"{\"user_id\":1,\"sku\":5}","ts_ms":8})",
               {{"input.preset", "debezium"}, {"input.filter", "source.table!=other"}}),
      ElementsAre("1 2 =400 @5", "1 2 delete @7", "1 4 delete", "1 5 @8"));
  EXPECT_THAT(read_log(R"({"type":"bootstrap-start","ts":1,"data":{}}
{"type":"insert","ts":2,"data":{"user":1,"item":2,"type":"like"}}
{"type":"delete","ts":3,"data":{"user":1,"item":2,"type":"like"}})",
                       {{"input.preset", "maxwell"}}),
              ElementsAre("1 2 like @2", "1 2 delete @3"));
}

}  // namespace
}  // namespace freshet::testing
