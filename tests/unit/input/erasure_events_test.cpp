#include "engine/base/errors.h"
#include "tests/unit/input/shop_support.h"

namespace freshet::testing {
namespace {

TEST(ErasureEvents, PassAFilterUnlessTheyBelongElsewhere) {
  const SettingValues filter = {{"input.filter", "tenant=shop,type=view|buy"}};
  EXPECT_THAT(shop_log("user,item,type,tenant\na,,delete_user,\nb,,delete_user,shop\nc,,delete_user,test\n"
                       "d,x,view,\ne,x,like,shop\nf,x,view,shop\n",
                       filter),
              ElementsAre("a delete_user", "b delete_user", "f x view"));
  EXPECT_THAT(shop_log(R"({"user":"a","type":"delete_user"}
{"user":"b","type":"delete_user","tenant":"shop"}
{"user":"c","type":"delete_user","tenant":"test"}
{"user":"d","item":"x","type":"view"}
{"user":"e","item":"x","type":"ping","tenant":"shop"}
{"user":"f","item":"x","type":"view","tenant":"shop"})",
                       filter),
              ElementsAre("a delete_user", "b delete_user", "f x view"));
}

TEST(ErasureEvents, WithOnlyADateCoverThatDay) {
  EXPECT_THAT(read_log("user,type,time\na,delete_user,1970-01-02\nb,delete_user,1970-01-02T00:00Z\n"
                       "c,delete_user,86400\nd,delete_user,2027-01-15\n"),
              ElementsAre("a delete_user @169200", "b delete_user @86400", "c delete_user @86400",
                          "d delete_user @1800000000"));
}

TEST(FilesWithoutItems, HoldLoginsErasuresOrCancellations) {
  EXPECT_THAT(shop_log("type,customer_id,alias,order_id\nidentify,kim,c1,\ncancel_order,kim,,A1\n"
                       "type,customer_id,alias,order_id\ndelete_user,kim,,\n"),
              ElementsAre("kim identify ~c1", "kim return #A1", "kim delete_user"));
  const std::string requests = "customer_id,reason\nkim,asked\n";
  EXPECT_THAT(shop_log(requests, {{"input.item", "none"}, {"input.default_type", "delete_user"}}),
              ElementsAre("kim delete_user"));
  for (const char* unclear : {"user,type,material\nkim,view,m1\n", "user,event\nkim,c17\n"})
    EXPECT_THAT([&] { events_in(unclear); }, ::testing::ThrowsMessage<UsageError>(HasSubstr("input.item=none")));
}

}  // namespace
}  // namespace freshet::testing
