#include "connectors/formats/limits.h"
#include "engine/base/errors.h"
#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

std::string ann_and_m7(const std::string& more) { return R"({"user":"ann","item":"m7",)" + more + "}"; }

TEST(RecordDecoder, ReadsEveryKindOfEvent) {
  EXPECT_EQ(decode_value(ann_and_m7(R"("rating":4.5,"time":"2023-11-14T22:13:20Z")")), "ann m7 =450 @1700000000");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"Add To Cart","time":5)")), "ann m7 cart @5");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"RATE","rating":"-0.254")")), "ann m7 =-25");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"buy","rating":0)")), "ann m7 purchase =0");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":null,"rating":null,"time":"")")), "ann m7");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"view","rating":NaN)")), "ann m7 view");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"delete","rating":4)")), "ann m7 delete");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"delete_user")")), "ann delete_user");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"delete_item")")), "m7 delete_item");
  EXPECT_EQ(decode_value(R"({"User ID":"ann","movieId":"m7","Event":"like"})"), "ann m7 like");
  EXPECT_EQ(decode_value(R"([{"user":1,"item":2},{"user":3,"item":4,"rating":1}])"), "1 2; 3 4 =100");
}

TEST(RecordDecoder, IdsAreExact) {
  EXPECT_EQ(decode_value(R"({"user":123456789012345678901234567890 ,"item":-42.0})"),
            "123456789012345678901234567890 -42");
  EXPECT_EQ(decode_value(R"({"user":"007","item":" 42.0\u00e9"})"), "007  42.0é");
  for (const std::string id : {"1.5", "1e3", "9007199254740992.0", "true", "[1]", "{}", "ann", R"("a\u0000")"}) {
    EXPECT_THAT(decode_value(R"({"user":"ann","item":)" + id + "}"), StartsWith("bad_id")) << id;
  }
}

TEST(RecordDecoder, TheRecordsTimestampStandsIn) {
  RecordDecoder decoder = decoder_for({});
  EXPECT_EQ(decode_with(decoder, {{}, R"({"user":1,"item":2})", 9 * kSecond}), "1 2 @9");
  EXPECT_EQ(decode_with(decoder, {{}, R"({"user":1,"item":2,"time":5})", 9 * kSecond}), "1 2 @5");
  EXPECT_EQ(decode_with(decoder, {{}, R"({"user":1,"item":2})", kInputNow + kHour}), "1 2 @1800003600");
  EXPECT_THAT(decode_with(decoder, {{}, R"({"user":1,"item":2})", kInputNow + kHour + 1}), StartsWith("future_time"));
}

TEST(RecordDecoder, NamesTheCauseAndGoesOn) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"  ", "empty"},
      {"null", "malformed"},
      {"hello", "malformed"},
      {"[1]", "malformed"},
      {"\x89PNG\xff\xfe", "encoding"},
      {ann_and_m7("\"note\":\"caf\xe9\""), "encoding"},
      {std::string("\0\0\0\0\1\2a", 7), "schema"},
      {R"({"user":"ann","item":"m7")", "malformed"},
      {R"({"user":1,"item":2}{"user":3,"item":4})", "malformed"},
      {ann_and_m7(R"("x":[1,,2])"), "malformed"},
      {ann_and_m7(R"("x":"y":"z")"), "malformed"},
      {ann_and_m7(R"("x":)"), "malformed"},
      {R"({"item":"m7"})", "missing_field"},
      {R"({"user":"","item":"m7"})", "missing_field"},
      {ann_and_m7(R"("type":"rating")"), "missing_field"},
      {ann_and_m7(R"("user":"bob")"), "bad_id"},
      {ann_and_m7(R"("rating":1000.01)"), "bad_rating"},
      {ann_and_m7(R"("rating":1e999)"), "bad_rating"},
      {ann_and_m7(R"("rating":"NaN")"), "bad_rating"},
      {ann_and_m7(R"("rating":true)"), "bad_rating"},
      {ann_and_m7(R"("rating":"1,000")"), "bad_rating"},
      {ann_and_m7(R"("time":"soon")"), "bad_time"},
      {ann_and_m7(R"("time":"2100-01-01")"), "future_time"},
      {ann_and_m7(R"("type":"unlike")"), "unknown_type"},
      {R"({"type":"item","item":1,"available":"maybe"})", "bad_details"},
      {R"([{"user":1,"item":2},{"user":3}])", "missing_field"}};
  RecordDecoder decoder = decoder_for({});
  for (const auto& [value, cause] : cases) {
    EXPECT_THAT(decode_with(decoder, {{}, value}), StartsWith(cause)) << value;
    EXPECT_EQ(decode_with(decoder, {{}, R"({"user":1,"item":2})"}), "1 2");
  }
  EXPECT_THAT(decode_with(decoder, {"key", std::nullopt}), StartsWith("empty"));
}

TEST(RecordDecoder, AnUnknownTypeIsNamedWithoutControlCharacters) {
  std::vector<Event> events;
  const Rejection rejection = decoder_for({}).decode({{}, R"({"type":"Page\u001b Seen"})"}, 0, events).rejection;
  EXPECT_EQ(rejection.type, "page\\x1B_seen");
  EXPECT_THAT(rejection.message, HasSubstr("weights.page\\x1B_seen"));
}

TEST(RecordDecoder, AnUnknownTypeIsFirstOfferedItsLikelyMeaning) {
  for (const auto& [type, advice] : {std::pair{"Refund", "'Refund'; if it means return, set types.refund=return"},
                                     {"order_cancelled", "set types.order_cancelled=cancel_order"},
                                     {"user_deleted", "set types.user_deleted=delete_user"},
                                     {"user_deleted_review", "'user_deleted_review'; set weights."},
                                     {"trial_cancelled", "'trial_cancelled'; set weights."}})
    EXPECT_THAT(decode_value(ann_and_m7(std::string(R"("type":")") + type + '"')), HasSubstr(advice));
}

TEST(RecordDecoder, AnIgnoredTypeNeedsNoIds) {
  EXPECT_EQ(decode_value(R"({"user":"ann","type":"login"})", {{"weights.login", "0"}}), "");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"login")"), {{"weights.login", "0"}}), "ann m7 login");
}

TEST(RecordDecoder, HoldsToItsLimitsExactly) {
  const auto nested = [](std::size_t depth) {
    return ann_and_m7("\"x\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']'));
  };
  const auto sized = [](std::size_t size) { return ann_and_m7(R"("x":")" + std::string(size - 33, 'x') + '"'); };
  const auto repeated = [](std::size_t count, const std::string& before, const std::string& after) {
    std::string list;
    for (std::size_t at = 0; at < count; ++at)
      list.append(at > 0 ? "," : "").append(before).append(std::to_string(at)).append(after);
    return '[' + list + ']';
  };
  const auto item = [](const std::string& more) { return R"({"type":"item","item":1,)" + more + "}"; };
  const auto text = [](std::size_t size) { return '"' + std::string(size, 'x') + '"'; };
  for (const std::size_t over : {0, 1}) {
    const std::pair<std::string, const char*> cases[] = {
        {nested(kMaxNesting + over), "too_large"},
        {sized(kMaxRecordBytes + over), "too_large"},
        {repeated(kMaxEventsPerRecord + over, R"({"user":1,"item":)", "}"), "too_large"},
        {R"({"user":1,"item":)" + text(kMaxIdBytes + over) + "}", "bad_id"},
        {item("\"title\":" + text(kMaxTitleBytes + over)), "bad_details"},
        {item("\"tags\":" + text(kMaxTagBytes + over)), "bad_details"},
        {item("\"tags\":" + repeated(kMaxTags + over, "", "")), "bad_details"}};
    for (const auto& [value, cause] : cases) {
      const std::string result = decode_value(value);
      EXPECT_EQ(result.substr(0, result.find(':')) == cause, over == 1) << result.substr(0, 100);
      EXPECT_EQ(result.find(':') != std::string::npos, over == 1) << result.substr(0, 100);
    }
  }
  EXPECT_THAT(decode_value(nested(400'000)), StartsWith("too_large"));
}

TEST(JsonPaths, FallBackInTheOrderGiven) {
  const SettingValues values = {{"input.user", "context.user.id,anonymousId"}, {"input.item", "a\\.b.list[1]"}};
  EXPECT_EQ(decode_value(R"({"anonymousId":"x","context":{"user":{"id":7}},"a.b":{"list":[1,2]}})", values), "7 2");
  EXPECT_EQ(decode_value(R"({"anonymousId":"x","context":{"user":{"id":null}},"a.b":{"list":[1,2]}})", values), "x 2");
  EXPECT_EQ(decode_value(R"({"context.user.id":"flat","a.b":{"list":[1,2]}})", values), "flat 2");
  EXPECT_THAT(decode_value(R"({"user":"ann","a.b":{"list":[1,2]}})", values), StartsWith("missing_field"));
}

TEST(JsonPaths, AnArrayGivesAnEventForEachItem) {
  const SettingValues values = {{"input.item", "sku,orders[*].products[*].sku"},
                                {"input.rating", "orders[*].products[*].stars"},
                                {"input.time", "orders[*].at"},
                                {"input.default_type", "buy"}};
  EXPECT_EQ(decode_value(R"({"orders":[{"products":[{"sku":"a"},{"stars":4,"sku":"b"},{"fee":1}],"at":1},
                                       {"at":2,"products":[{"sku":"c"}]}],"user":"u"})",
                         values),
            "u a purchase @1; u b =400 @1; u c purchase @2");
  EXPECT_EQ(decode_value(R"({"user":"u","sku":"z","orders":[]})", values), "u z purchase");
  EXPECT_THAT(decode_value(R"({"user":"u","orders":[]})", values), StartsWith("missing_field"));
  EXPECT_THAT(decode_value(R"({"user":"u","orders":[{"products":[{"sku":"a"},{"sku":1.5}]}]})", values),
              StartsWith("bad_id"));
}

TEST(JsonPaths, TheUserCanComeFromTheKey) {
  EXPECT_EQ(decode_value(R"({"item":1})", {{"input.user", "$key"}}, R"(a"n\n)"), R"(a"n\n 1)");
  EXPECT_EQ(decode_value(R"({"item":1})", {{"input.user", "$key"}}, R"("ann")"), "ann 1");
  EXPECT_EQ(decode_value(R"({"item":1})", {{"input.user", "$key.id"}}, R"({"id":12})"), "12 1");
  EXPECT_EQ(decode_value(R"({"item":1,"who":2})", {{"input.user", "$key,who"}}), "2 1");
  EXPECT_THAT(decode_value(R"({"item":1,"$key":"ann"})", {{"input.user", "$key"}}), StartsWith("missing_field"));
  EXPECT_THAT(decode_value(R"({"item":1})", {{"input.user", "$key"}}, "\xff"), StartsWith("encoding"));
  EXPECT_EQ(decode_value(R"({"item":1,"user":2})", {}, "\xff"), "2 1");
}

TEST(JsonPaths, TheFilterLeavesOutOtherRecordsUnchecked) {
  const SettingValues values = {{"input.filter", "type=View|like, context.bot!=true"}};
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"view")"), values), "ann m7 view");
  EXPECT_EQ(decode_value(ann_and_m7(R"("type":"view","context":{"bot":true})"), values), "");
  EXPECT_EQ(decode_value(R"({"type":"heartbeat","time":"bad"})", values), "");
  EXPECT_EQ(decode_value(R"({"user":1,"p":[{"id":2,"kind":"fee"},{"id":3}]})",
                         {{"input.item", "p[*].id"}, {"input.filter", "p[*].kind="}}),
            "1 3");
  EXPECT_THROW(Settings::from({{"input.filter", "type"}}), UsageError);
}

TEST(JsonPaths, TagsComeFromAListATextOrAPath) {
  const auto tags_of = [](const std::string& more, const SettingValues& values) {
    std::vector<Event> events;
    decoder_for(values).decode({{}, R"({"type":"item","item":1,)" + more + "}"}, 0, events);
    return events.at(0).details->tags;
  };
  const std::vector<std::string> both = {"a", "b"};
  EXPECT_EQ(tags_of(R"("tags":["a","b","a"])", {}), both);
  EXPECT_EQ(tags_of(R"("genres":"a| b")", {}), both);
  EXPECT_EQ(tags_of(R"("g":[{"name":"a"},{"name":"b"}])", {{"input.tags", "g[*].name"}}), both);
  EXPECT_EQ(tags_of(R"("tags":[])", {}), std::vector<std::string>());
  EXPECT_EQ(tags_of(R"("tags":null)", {}), std::nullopt);
}

TEST(EventJson, WhatIsSentIsReadBackUnderTheSameSettings) {
  const SettingValues reshaping = {
      {"input.user", "$key.id"},     {"input.item", "user"},      {"input.type", "event"},   {"input.filter", "a=b"},
      {"input.default_type", "buy"}, {"input.whole_ids", "true"}, {"input.dates", "compact"}};
  for (const SettingValues& values : {SettingValues(), reshaping}) {
    RecordDecoder plain = decoder_for({}), decoder = decoder_for(values);
    for (const std::string json :
         {R"({"user":"a\"\\é","item":"4.0","rating":-0.07,"time":"1969-12-31T23:59:59.000000001Z"})",
          R"({"user":"a","item":"b"})", R"({"user":"a","item":"b","type":"dislike"})",
          R"({"user":"a","item":"b","type":"delete"})", R"({"user":"a","type":"delete_user"})",
          R"({"item":"b","type":"delete_item"})", R"({"item":"b","type":"item","available":false})",
          R"({"item":"b","type":"item","title":"","tags":["x|y"]})", R"({"item":"b","type":"item","tags":[]})"}) {
      std::vector<Event> events;
      plain.decode({{}, json}, kInputNow, events);
      decoder.decode({"\xff", encode_event(events.at(0), Settings::from(values).input)}, kInputNow, events);
      ASSERT_EQ(events.size(), 2) << json;
      EXPECT_EQ(encode_event(events[1]), json);
    }
  }
}

}  // namespace
}  // namespace freshet::testing
