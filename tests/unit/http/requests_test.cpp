#include <fmt/format.h>

#include <boost/json/parse.hpp>

#include "connectors/formats/request_json.h"
#include "tests/support/api_scene.h"
#include "tests/support/process.h"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

class ShopRequests : public ::testing::Test {
 protected:
  ShopRequests() { scene.apply(small_shop()); }

  static Words ids_in(const HttpAnswer& answer, const char* field = "list") {
    if (answer.status != 200) return {answer.body};
    Words ids;
    for (const boost::json::value body = boost::json::parse(answer.body); const auto& entry : body.at(field).as_array())
      ids.emplace_back(entry.at("id").as_string());
    return ids;
  }
  HttpAnswer ask(const std::string& request) const { return scene.post("/v1/recommendations", request); }

  ApiScene scene{{.port = 0},
                 {{"scenarios.home.filter", "brand IN $brands"},
                  {"scenarios.home.seen", "allow"},
                  {"scenarios.home.fields", "price"}}};
};

TEST_F(ShopRequests, AUrlAndABodyAskTheSame) {
  const HttpAnswer posted = ask(R"({"user":"u0","scenario":"home","filter":"price <= $most AND price > 10.99",
                                    "params":{"most":13.99,"brands":["Acme","Zenith"]}})");
  EXPECT_THAT(ids_in(posted), UnorderedElementsAre("i1", "i2", "i3"));
  EXPECT_THAT(posted.body, AllOf(HasSubstr(R"("fields":{"price":13.99})"), HasSubstr(R"("scenario":"home")")));
  EXPECT_EQ(scene
                .get("/v1/users/u0/recommendations?scenario=home&filter=price+%3C%3D+$most+AND+price+%3E+10.99"
                     "&params.most=13.99&params.brands=Acme&params.brands=Zenith")
                .body,
            posted.body);
  EXPECT_EQ(scene.get("/v1/items/i3/neighbors?scenario=similar").body,
            ask(R"({"scenario":"similar","items":["i3"]})").body);
  EXPECT_EQ(scene.get("/v1/trending?scenario=best_sellers").body, ask(R"({"scenario":"best_sellers"})").body);
  EXPECT_THAT(ids_in(scene.get("/v1/items/i3/neighbors?filter=brand=seed.brand")), UnorderedElementsAre("i4", "i5"));
  EXPECT_THAT(ids_in(scene.get("/v1/trending?filter=price%3C11")), UnorderedElementsAre("i0"));
  EXPECT_EQ(ids_in(ask(R"({"scenario":"recent","session":["i1","i2"]})")), (Words{"i2", "i1"}));
}

TEST_F(ShopRequests, APageGetsAnAnswerForEachRequestAndNoItemTwice) {
  const Words whole = ids_in(ask(R"({"k":4})"));
  const boost::json::array page = boost::json::parse(scene.post("/v1/recommendations?k=2", "[{},{}]").body).as_array();
  ASSERT_EQ(page.size(), 2U);
  for (std::size_t at = 0; at < 4; ++at)
    EXPECT_EQ(page[at / 2].at("list").at(at % 2).at("id").as_string(), whole.at(at));
  EXPECT_THAT(ask(R"([{},{"k":0}])").body, HasSubstr("request 2: k must"));
  EXPECT_THAT(ask(R"([{},{"scenario":"hmoe"}])").body, HasSubstr("request 2: there is no scenario"));
  EXPECT_THAT(ask(fmt::format("[{}]", fmt::join(Words(21, "{}"), ","))).body, HasSubstr("1 to 20 requests"));
}

TEST_F(ShopRequests, ARequestGivesItsOwnTimeBoostsAndPins) {
  EXPECT_EQ(ids_in(ask(R"({"k":2,"pins":[{"item":"i6","at":2}],"boosts":[{"when":"id = 'i5'","by":1000}]})")),
            (Words{"i5", "i6"}));
  for (const char* time : {R"("2030-01-01")", "1893456000", "1893456000.5", "1893456000000"})
    EXPECT_EQ(ids_in(ask(fmt::format(R"({{"k":1,"filter":"now = '2030-01-01'","time":{}}})", time))).size(), 1U)
        << time;
  EXPECT_EQ(ids_in(scene.get("/v1/trending?filter=now%3E'2030-01-01'&time=2029-12-31")), Words());
  for (const char* wrong :
       {R"({"time":"soon"})", R"({"boosts":[{"when":"price > 1"}]})", R"({"boosts":[{"when":"prise > 1","by":2}]})",
        R"({"boosts":[{"when":"price > 1","by":0}]})", R"({"pins":[{"item":"a","at":1},{"item":"b","at":1}]})",
        R"({"pins":["a"]})"})
    EXPECT_EQ(ask(wrong).status, 400) << wrong;
}

TEST_F(ShopRequests, AWholeCategoryOfLongIdsCanBeRanked) {
  std::string request = R"({"user":"u0","k":5000,"candidates":["i5","i6")";
  for (std::size_t count = 2; count < kMostCandidates; ++count) request += fmt::format(R"(,"{:0100}")", count);
  EXPECT_THAT(ids_in(ask(request + "]}")), UnorderedElementsAre("i5", "i6"));
  EXPECT_THAT(ask(request + ",1]}").body, HasSubstr("at most 5000"));
}

TEST_F(ShopRequests, WhatOnlyTheEngineCanRefuseIsToldWhy) {
  for (const auto& [query, cause] : std::map<std::string, std::string>{{"scenario=hmoe", "did you mean 'home'"},
                                                                       {"scenario=home", "$brands"},
                                                                       {"filter=prise%3C1", "price"},
                                                                       {"filter=price%3C", "column"},
                                                                       {"param.a=1", "params.NAME"}}) {
    const HttpAnswer answer = scene.get("/v1/users/u0/recommendations?" + query);
    EXPECT_EQ(answer.status, 400) << query;
    EXPECT_THAT(answer.body, HasSubstr(cause));
  }
  EXPECT_EQ(scene.get("/v1/users/u0/neighbors?filter=price").status, 400);
  EXPECT_THAT(ask(R"({"params":{"a":{}}})").body, HasSubstr("params.a must be"));
  EXPECT_THAT(ask(R"({"user":""})").body, HasSubstr("user must be given"));
}

TEST_F(ShopRequests, AnEncodedCommaSeparatesIdsUnlessItIsPartOfOne) {
  const Words without = ids_in(scene.get("/v1/trending?exclude=i1,i2"));
  EXPECT_EQ(ids_in(scene.get("/v1/trending?exclude=i1%2Ci2")), without);
  EXPECT_EQ(ids_in(scene.get("/v1/trending?exclude=i1%2C" + std::string(256, 'x') + "%2Ci2")), without);
  EXPECT_EQ(ids_in(scene.get("/v1/users/u0/neighbors?exclude=u4%2Cu8")),
            ids_in(scene.get("/v1/users/u0/neighbors?exclude=u4,u8")));
  EXPECT_THAT(ids_in(ask(R"({"scenario":"best_sellers","exclude":["i1,i2"]})")), ::testing::Contains("i1"));
  scene.apply({{.user = "u0", .item = "i1,i2"}});
  EXPECT_THAT(ids_in(scene.get("/v1/trending?exclude=i1%2Ci2")),
              AllOf(::testing::Contains("i1"), ::testing::Not(::testing::Contains("i1,i2"))));
}

TEST_F(ShopRequests, ItemsAreFoundByWordsOrById) {
  EXPECT_THAT(ids_in(scene.get("/v1/items?q=MUG+blue"), "items"), UnorderedElementsAre("i0", "i2", "i4"));
  EXPECT_EQ(ids_in(scene.get("/v1/items?q=mug&k=1"), "items"), Words{"i1"});
  EXPECT_EQ(ids_in(scene.get("/v1/items?q=i7+"), "items"), Words{"i7"});
  EXPECT_EQ(scene.get("/v1/items?q=teapot").body, R"({"items":[],"more":false})");
  EXPECT_THAT(scene.get("/v1/items?q=bl+mu&k=2").body, ::testing::EndsWith(R"("more":true})"));
  EXPECT_EQ(scene.get("/v1/items").status, 400);
  EXPECT_EQ(scene.get("/v1/items/i0").body, R"({"id":"i0","title":"Blue mug 0","tags":[],"available":true,"users":3,)"
                                            R"("attributes":{"brand":"Acme","price":10.99}})");
  EXPECT_EQ(scene.get("/v1/items/nothing").status, 404);
}

TEST_F(ShopRequests, TheReportAndAUsersEventsAreServed) {
  EXPECT_THAT(scene.get("/v1/report?days=1").body,
              HasSubstr(R"("home":{"impressions":7,"clicks":7,"purchases":7,"revenue":87.5,"by_day":{"1970-01-08":)"
                        R"({"impressions":1,"clicks":1,"purchases":1,"revenue":12.5}}})"));
  const HttpAnswer events = scene.get("/v1/users/shopper1/events");
  EXPECT_THAT(events.head, HasSubstr("application/x-ndjson"));
  EXPECT_EQ(std::ranges::count(events.body, '\n'), 3);
  scene.apply({{.action = Action::kDeleteUser, .user = "shopper1"}});
  EXPECT_EQ(scene.get("/v1/users/shopper1/events").body, "");
}

}  // namespace
}  // namespace freshet::testing
