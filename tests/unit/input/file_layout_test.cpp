#include "connectors/formats/limits.h"
#include "engine/base/errors.h"
#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

std::string refusal_of(const std::string& content, const SettingValues& values = {}) {
  try {
    read_log(content, values);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no refusal";
}

TEST(FileLayout, HoweverALogIsSavedItReadsTheSame) {
  for (
      const char* content : {
          "user,item,rating,time\nu1,007,4.5,1700000000\nu2,b,0,1700000001",
          "\xEF\xBB\xBFUser ID,Movie Id ,Rating "
          "(1-5),Timestamp\r\n\"u1\",\"007\",\"4,5\",1700000000\r\n,,,\r\nu2,b,0,1700000001\r\n\r\n",
          "user,item,rating,time\ru1,007,4.5,1700000000\ru2,b,0,1700000001\r",
          "Ratings, March 2024\n\n# exported "
          "2024-04-01\nuser;item;rating;time;\nu1;007;4,5;1700000000;\nu2;b;0;1700000001;\n",
          "sep=^\nuser^item^rating^time\nu1^007^4.5^1700000000\nu2^b^0^1700000001\n",
          ",time, note, rating, item_id, user_id\n0, 1700000000, \"a, \"\"b\"\"\", 4.5, 007, u1\n1, 1700000001, , 0, "
          "b, u2\n",
          "user_id:token\titem_id:token\trating:float\ttimestamp:float\nu1\t007\t4.5\t1700000000."
          "0\nu2\tb\t0\t1700000001.0\n",
          "user,item,rating,time\nu1,007,4.5,1700000000\n\xEF\xBB\xBFITEM,USER,TIME,RATING\nb,u2,1700000001,0\n",
          "u1,007,4.5,1700000000\nuser,item,rating,time\nu2,b,0,1700000001\n",
          "user,item,rating,date,time\nu1,007,4.5,2023-11-14,22:13:20\nu2,b,0,14.11.2023,22:13:21\n",
          "user,item,review,rating,time\nu1,007,\"good,\n\nreally, good\",4.5,1700000000\nu2,b,5\" disk,0,1700000001\n",
          "u1::007::4.5::1700000000\nu2::b::0::1700000001\n",
          "My ratings\nu1\t007\t4.5\t1700000000\nu2\tb\t0\t1700000001\n",
          "u1  007 4.5 1700000000\n u2 b   0 1700000001 \n",
          "u1|007|4.5|2023-11-14 22:13:20\nu2|b|0|2023-11-14 22:13:21\n",
          "u1;007;4,5;1700000000\nu2;b;0,0;1700000001\n",
          R"(// exported
              {"user":"u1","item":"007","rating":"4.5","time":1700000000},

              {"time":1700000001000,"rating":0,"item":"b","user":"u2"})",
          R"([{"user":"u1","item":"007","rating":4.5,"time":1700000000,"x":"}\"{\\"},{"user":"u2","item":"b","rating":0,"time":1700000001}])",
          "{\n \"user\": \"u1\", \"item\": \"007\",\n \"rating\": 4.5, \"time\": "
          "1700000000\n}\n{\"user\":\"u2\",\"item\":\"b\",\"rating\":0,\"time\":1700000001}",
      }) {
    EXPECT_THAT(read_log(content), ElementsAre("u1 007 =450 @1700000000", "u2 b =0 @1700000001")) << content;
  }
}

TEST(FileLayout, NothingIsNoError) {
  for (const char* content : {"", "\n \n", "\xEF\xBB\xBF", "user,item\n", "[]", "[\n]\n", "# nothing yet\n"}) {
    EXPECT_THAT(read_log(content), IsEmpty()) << content;
  }
}

TEST(FileLayout, WithoutAHeaderTheValuesMustLeaveNoDoubt) {
  EXPECT_THAT(read_log("u1,a\nu2,b\n"), ElementsAre("u1 a", "u2 b"));
  EXPECT_THAT(read_log("1,2,1700000000\n"), ElementsAre("1 2 @1700000000"));
  EXPECT_THAT(read_log("ann,kettle,buy\n"), ElementsAre("ann kettle purchase"));
  EXPECT_THAT(read_log("1,2,x\n1,3,5\n"), ElementsAre(StartsWith("line 1 bad_rating"), "1 3 =500"));
  EXPECT_THAT(read_log("#1,2,5\n"), ElementsAre("#1 2 =500"));
  EXPECT_THAT(read_log("u1,a\nuser,item\nu2,b\n"), ElementsAre("u1 a", "u2 b"));
  EXPECT_THAT(refusal_of("0,196,242,3\n1,186,302,3\n"), HasSubstr("input.columns"));
  EXPECT_THAT(refusal_of("1,2,3,4,5\n"), HasSubstr("input.columns"));
  EXPECT_THAT(refusal_of("ann,kettle\nbob,cup\n"), HasSubstr("input.columns"));
  EXPECT_THAT(read_log("ann,kettle\n", {{"input.columns", "item,user"}}), ElementsAre("kettle ann"));
  EXPECT_THAT(read_log("5,1,x,2\n", {{"input.columns", "time,user,-,item"}}), ElementsAre("1 2 @5"));
  EXPECT_THAT(read_log("user,item\n1,2\n", {{"input.columns", "item,user"}}), ElementsAre("1 2"));
  EXPECT_THAT(read_log("kunde,artikel\n1,2\n", {{"input.columns", "user,item"}}), ElementsAre("1 2"));
}

TEST(FileLayout, AnUnclearHeaderNamesTheSettingThatMendsIt) {
  EXPECT_THAT(refusal_of("kunde,artikel,note\n1,2,5\n"), HasSubstr("input.user"));
  EXPECT_THAT(refusal_of("id1,id2\n1,2\n"), HasSubstr("input.user"));
  EXPECT_THAT(refusal_of("user,thing\nu1,a\n"), HasSubstr("input.item"));
  EXPECT_THAT(refusal_of("user,movie_id,book_id\n1,2,3\n"),
              HasSubstr("'movie_id' and 'book_id' could both be the item"));
  EXPECT_THAT(refusal_of("user,item\n1,2\n", {{"input.time", "when"}}), HasSubstr("input.time is 'when'"));
  EXPECT_THAT(refusal_of("user,item\n1,2\n", {{"input.filter", "shop=a"}}), HasSubstr("input.filter"));
  EXPECT_THAT(
      read_log("Kunde,Gast,Artikel Nr,score,shop\n1,,2,5,a\n,g,3,5,a\n4,,5,5,b\n", {{"input.user", "kunde,gast"},
                                                                                    {"input.item", "artikel_nr"},
                                                                                    {"input.rating", "none"},
                                                                                    {"input.filter", "shop=a"}}),
      ElementsAre("1 2", "g 3"));
  EXPECT_THAT(read_log("user,item\n1,2\n", {{"input.user", "$key"}, {"input.item", "properties.sku"}}),
              ElementsAre("1 2"));
}

TEST(FileLayout, OtherEncodingsAndFormatsAreNamed) {
  EXPECT_THAT(refusal_of(std::string("\xFF\xFEu\0s\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of(std::string("u\0s\0e\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of("PK\x03\x04..."), HasSubstr("CSV"));
  EXPECT_THAT(refusal_of("PAR1\x15\x04"), HasSubstr("duckdb -c"));
  EXPECT_THAT(refusal_of("justoneword\n"), HasSubstr("neither JSON Lines nor"));
  EXPECT_THAT(read_log("user,item,note\n1,caf\xE9,\n1,2,caf\xE9\n"),
              ElementsAre(HasSubstr("'caf\\xE9' is not UTF-8"), "1 2"));
}

TEST(DelimitedRows, NoDamagedRowIsMisread) {
  EXPECT_THAT(
      read_log("user,item,rating\n\n1,2,4,5\n1,2\nNULL,2,5\n\"NULL\",2,\\N\n1.23457E+18,2,5\n1,\"Heroes\" live,5\n"),
      ElementsAre(StartsWith("line 3 malformed"), StartsWith("line 4 malformed"), StartsWith("line 5 missing_field"),
                  "NULL 2", StartsWith("line 7 bad_id"), "1 \"Heroes\" live =500"));
  EXPECT_THAT(read_log("user,item,type,rating\n1,2,view\n1,2,view,NA\n1,2,,NA\n"),
              ElementsAre("1 2 view", "1 2 view", StartsWith("line 4 bad_rating")));
  EXPECT_THAT(read_log("user,item\nitem,user2\nann,item\n"), ElementsAre("item user2", "ann item"));
}

TEST(DelimitedRows, AStrayQuoteSpoilsOneRow) {
  const auto spoiled = ElementsAre(StartsWith("line 2 malformed"), "2 b =400", StartsWith("3 c"));
  EXPECT_THAT(read_log("user,item,rating\n1,\"a,5\n2,b,4\n3,c,3\n"), spoiled);
  EXPECT_THAT(read_log("user,item,rating\n1,\"a,5\n2,b,4\n3,c\",3\n"), spoiled);
  EXPECT_THAT(read_log("user,item,rating,note\n1,a,5,\"fine\n2,b,4,ok\n3,c,3,27\"\n"), spoiled);
  EXPECT_THAT(read_log("user,item,rating,note\n1,a,5,\"fine\n2,b,4,\"ok\"\n3,c,3,\"good\"\n"), spoiled);
  EXPECT_THAT(read_log("user,item,rating,note\n1,a,5,\"fine\n2,b,4,27\"\n3,c,3,\n"), spoiled);
}

TEST(DelimitedRows, IdsWithAPointStayTextUnlessToldOtherwise) {
  EXPECT_THAT(read_log("user,item\n42.0,1.5\n"), ElementsAre("42.0 1.5"));
  EXPECT_THAT(read_log("user,item\n42.0,1.5\n", {{"input.whole_ids", "true"}}), ElementsAre("42 1.5"));
}

TEST(JsonRows, DamageIsReportedWithItsLine) {
  EXPECT_THAT(read_log("r\":1,\"item\":2}\n{\"user\":1,\"item\":3}\n\n{\"user\":1,\"it"),
              ElementsAre(StartsWith("line 1 malformed"), "1 3", StartsWith("line 4 malformed")));
  EXPECT_THAT(read_log("[\n{\"user\":1,\"item\":2},\n"), ElementsAre("1 2", HasSubstr("truncated")));
  EXPECT_THAT(read_log("[\n{\"user\":1,\n{\"user\":1,\"item\":2}\n]"),
              ElementsAre(HasSubstr("nothing from here to line 4")));
}

TEST(LineReader, AnOverlongRowIsOneRejection) {
  const std::string filler(3 * kMaxRecordBytes, 'x');
  const auto expected = ElementsAre(StartsWith("line 2 too_large"), StartsWith("line 3 missing_field"), "1 2");
  EXPECT_THAT(read_log("user,item\n1," + filler + "\r\n1,\n1,2\n"), expected);
  EXPECT_THAT(read_log("\n{\"x\":\"" + filler + "\"}\n{}\n{\"user\":1,\"item\":2}\n"), expected);
  EXPECT_THAT(read_log("[\n{\"x\":\"" + filler + "\"},\n{},{\"user\":1,\"item\":2}]"), expected);
}

TEST(LineReader, RowsAndLineEndsMayStraddleReads) {
  std::string csv = "user,item\r\n", array = "[";
  for (int row = 0; row < 70'000; ++row) csv += "12,45\r\n", array += R"({"user":12,"item":45},)";
  const std::vector<std::string> rows = read_log(csv + "1,\r\n"), objects = read_log(array + "]");
  EXPECT_EQ(std::ranges::count(rows, "12 45"), 70'000);
  EXPECT_THAT(rows.back(), StartsWith("line 70002 "));
  EXPECT_EQ(objects, std::vector<std::string>(70'000, "12 45"));
}

}  // namespace
}  // namespace freshet::testing
