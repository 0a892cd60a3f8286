#include <fmt/format.h>

#include "app/inspection/advice.h"
#include "connectors/files/user_file.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/request_json.h"
#include "engine/base/errors.h"
#include "tests/support/scratch_dir.h"
#include "tests/unit/input/shop_support.h"

namespace freshet::testing {
namespace {

// Such as `a #2 ~0.5 {"country":"DE"}`.
std::vector<std::string> feedback_in(const std::string& content, const SettingValues& values = {}) {
  std::vector<std::string> lines;
  for (const Event& event : events_in(content, values)) {
    std::string& line = lines.emplace_back(event.item);
    if (event.position > 0) line += fmt::format(" #{}", event.position);
    if (event.engagement) line += fmt::format(" ~{}", *event.engagement);
    if (event.context) line.append(" ").append(encode_attributes(*event.context));
  }
  return lines;
}

std::string impression_with(std::string_view fields) {
  return fmt::format(R"({{"type":"impression","user":"u","scenario":"home",{}}})", fields);
}

TEST(ImpressionEvents, GiveEachItemItsPlace) {
  EXPECT_THAT(feedback_in(impression_with(R"("items":["a",null,7])")), ElementsAre("a #1", "7 #3"));
  EXPECT_THAT(feedback_in(impression_with(R"("items":["a","b"],"position":11)")), ElementsAre("a #11", "b #12"));
  EXPECT_THAT(feedback_in(impression_with(R"("items":[])")), IsEmpty());
  EXPECT_THAT(feedback_in("user,item,items,type,scenario\nu,,a|b,impression,home\nu,c,d|e,view,\n"),
              ElementsAre("a #1", "b #2", "c"));
  EXPECT_THAT(feedback_in(impression_with(R"("all":[{"id":"a"},{"id":"b"}])"), {{"input.item", "all[*].id"}}),
              ElementsAre("a #1", "b #2"));
  EXPECT_THAT(decode_value(impression_with(R"("items":[{"id":"a"}])")), HasSubstr("items[*].id"));
  EXPECT_THAT(decode_value(impression_with(R"("items":["a",1.5])")), StartsWith("bad_id"));
}

TEST(ImpressionEvents, MayCountFromZero) {
  const std::string log = "user,item,type,scenario,position\nu,a,impression,h,0\nu,b,impression,h,1\n";
  EXPECT_THAT(feedback_in(log), ElementsAre("a", "b #1"));
  EXPECT_THAT(feedback_in(log, {{"input.first_position", "0"}}), ElementsAre("a #1", "b #2"));
}

TEST(EngagementField, IsAShareAPercentageOrADuration) {
  EXPECT_THAT(feedback_in("user,item,engagement\nu,a,0.25\nu,b,50%\nu,c,\nu,d,NaN\n"),
              ElementsAre("a ~0.25", "b ~0.5", "c", "d"));
  EXPECT_THAT(feedback_in("user,item,done\nu,a,25\n", {{"input.engagement", "done"}, {"input.length", "100"}}),
              ElementsAre("a ~0.25"));
  EXPECT_THAT(feedback_in("user,item,seen,of\nu,a,30,60\nu,b,90,60\nu,c,5,0\nu,d,5,\n",
                          {{"input.engagement", "seen"}, {"input.length", "of"}}),
              ElementsAre("a ~0.5", "b ~1", "c", "d"));
}

TEST(ContextField, ComesFromAnObjectOrFromNamedFields) {
  EXPECT_THAT(feedback_in(R"({"user":1,"item":"a","context":{"Country":"DE","paid":true,"x":null,"y":""}})"),
              ElementsAre(R"(a {"country":"DE","paid":true})"));
  const SettingValues named = {{"input.context", "geo.country,device=agent.kind,device=kind"}};
  const std::string wanted = R"(a {"country":"NA","device":"tv"})";
  EXPECT_THAT(feedback_in(R"({"user":1,"item":"a","kind":"pc","geo":{"country":"NA"},"agent":{"kind":"tv"}})", named),
              ElementsAre(wanted));
  EXPECT_THAT(feedback_in("user,item,geo.country,kind\n1,a,NA,tv\n1,b,,\n", named), ElementsAre(wanted, "b"));
  EXPECT_THAT(feedback_in("user,item,geo,kind\n1,a,\"{\"\"country\"\":\"\"NA\"\"}\",tv\n", named), ElementsAre(wanted));
  EXPECT_THROW(feedback_in("user,item,kind\n1,a,tv\n", named), UsageError);
}

TEST(ContextField, IsSharedByEventsInARow) {
  const std::vector<Event> events =
      events_in("user,item,country\n1,a,DE\n2,b,DE\n3,c,FR\n", {{"input.context", "country"}});
  EXPECT_EQ(events.at(0).context, events.at(1).context);
  EXPECT_NE(*events.at(1).context, *events.at(2).context);
}

TEST(FeedbackFields, ThatDoNotFitAreRejectedOnlyIfASettingNamesThem) {
  std::string many = R"("context":{"n":0)";
  for (std::size_t name = 0; name < kMostContextNames; ++name) many += fmt::format(R"(,"n{}":0)", name);
  const std::vector<std::array<std::string, 3>> cases = {
      {"position", R"("type":"impression","position":"top")", "not a whole number"},
      {"position", R"("type":"impression","position":-1)", "not a whole number"},
      {"engagement", R"("engagement":85)", "input.length=100"},
      {"engagement", R"("engagement":"high")", "from 0 to 1"},
      {"context", R"("context":{"ip":"10.0.0.1","page":{"path":"/"}})", "'page' is not text"},
      {"context", fmt::format(R"("context":{{"url":"{}"}})", std::string(129, 'x')), "over 128 bytes"},
      {"context", many + "}", "over 16 names"}};
  for (const auto& [field, json, message] : cases) {
    const std::string record = fmt::format(R"({{"user":1,"item":"a","scenario":"h",{}}})", json);
    EXPECT_THAT(feedback_in(record), ElementsAre("a"));
    EXPECT_THAT(decode_value(record, {{"input." + field, field}}), HasSubstr(message));
  }
  EXPECT_THAT(feedback_in("user,item,position,context\nu,a,striker,search\n"), ElementsAre("a"));
}

TEST(FeedbackFields, AreWrittenAsTheyAreRead) {
  for (const char* json :
       {R"({"user":"u","item":"a","type":"impression","scenario":"h","position":3,"context":{"n":2,"s":"2x"}})",
        R"({"user":"u","item":"a","type":"play","engagement":0.3})",
        R"({"user":"u","alias":"c","type":"user","attributes":{"gone":null,"tags":["x"]}})",
        R"({"user":"u","type":"user","context":{"on":true},"attributes":{}})"})
    EXPECT_EQ(encode_event(events_in(json).at(0)), json);
  EXPECT_THAT(decode_value(R"({"type":"user","user":"u","plan":"free"})"), HasSubstr("needs attributes"));
}

TEST(FeedbackFields, ComeWithThePresets) {
  EXPECT_THAT(feedback_in(R"({"type":"track","event":"Product List Viewed","userId":"u","context":{"ip":"10.0.0.1",)"
                          R"("device":{"type":"ios"}},"properties":{"list_id":"h",)"
                          R"("products":[{"sku":"a","position":4},{"sku":"b","position":"x"}]}})",
                          {{"input.preset", "segment"}}),
              ElementsAre(R"(a #4 {"device":"ios"})", R"(b {"device":"ios"})"));
  EXPECT_THAT(
      feedback_in(R"json({"event_name":"view_item_list","user_pseudo_id":"c","geo":{"country":"Peru"},"items":[)json"
                  R"({"item_id":"a","item_list_id":"h","item_list_index":"0"},)"
                  R"json({"item_id":"b","item_list_id":"h","item_list_index":"(not set)"}]})json",
                  {{"input.preset", "ga4"}}),
      ElementsAre(R"(a #1 {"country":"Peru"})", R"(b #2 {"country":"Peru"})"));
}

TEST(FeedbackFields, AreSuggestedWhereTheirNamesAreClear) {
  std::string log = "user,item,country,device,watch_time_ms,duration_ms\n";
  for (int row = 0; row < 60; ++row)
    log += fmt::format("u{},i{},{},d{},{},9000\n", row % 9, row % 7, row % 2 == 0 ? "DE" : "FR", row, 100 * row);
  SettingValues values;
  for (const Suggestion& each : advise(*sample_file(ScratchDir().write("log", log), 100), {}, kInputNow).settings)
    values[each.name] = each.value;
  EXPECT_EQ(values,
            (SettingValues{
                {"input.context", "country"}, {"input.engagement", "watch_time_ms"}, {"input.length", "duration_ms"}}));
}

TEST(UserFile, GivesEachRowsColumnsAsAttributes) {
  const ScratchDir dir;
  const std::string wanted =
      R"({"user":"kim","type":"user_row","attributes":{"muted":["a","b"],"name":"K","plan":null}})";
  EXPECT_EQ(encode_event(events_in(wanted).at(0)), wanted);
  for (const char* content : {"User ID,name,muted,plan\nkim,K,a|b,\n",
                              R"({"customer_id":"kim","name":"K","muted":["a","b"],"plan":null})", wanted.c_str()})
    EXPECT_EQ(encode_event(read_user_file(dir.write("users", content), {}).events.at(0)), wanted) << content;
  EXPECT_THAT([&] { read_user_file(dir.write("users", "who,plan\nkim,free\n"), {}); },
              ::testing::ThrowsMessage<UsageError>(HasSubstr("input.user")));
}

TEST(RequestFields, AWholeFloatIsAnIdWhileItIsExact) {
  EXPECT_EQ(parse_request(R"({"user":68.0})").user, "68");
  for (const char* wrong : {R"({"user":68.5})", R"({"user":1e17})"})
    EXPECT_THROW(parse_request(wrong), RequestError) << wrong;
}

TEST(RequestFields, TakeAContextAndALongAudience) {
  EXPECT_EQ(encode_attributes(parse_request(R"({"context":{"Country":"DE","n":2,"x":null}})").context),
            R"({"country":"DE","n":2})");
  EXPECT_EQ(parse_request(R"({"k":100000})").longest_list, kLongestList);
  for (const char* wrong : {R"({"context":"DE"})", R"({"context":{"a":["b"]}})", R"({"k":100001})"})
    EXPECT_THROW(parse_request(wrong), RequestError) << wrong;
}

}  // namespace
}  // namespace freshet::testing
