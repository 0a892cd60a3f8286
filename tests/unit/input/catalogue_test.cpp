#include "connectors/files/item_file.h"
#include "connectors/formats/catalogue_decoder.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/list_json.h"
#include "engine/base/errors.h"
#include "tests/support/scratch_dir.h"
#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

// The JSON of an item event, after its type.
std::string details_of(const Event& event) {
  const std::string json = encode_event(event);
  constexpr std::string_view kType = R"("type":"item")";
  return event.item + json.substr(json.find(kType) + kType.size());
}

struct ReadCatalogue {
  explicit ReadCatalogue(const std::string& content, const SettingValues& values = {}) {
    EventFile file({"items", content}, Settings::from(values).items, {}, Content::kCatalogue);
    std::vector<Event> events;
    for (Row row; file.next(kInputNow, events, row); events.clear()) {
      for (const Event& event : events) rows.push_back(details_of(event));
      if (row.rejection) rows.push_back(row.rejection->message);
    }
    columns = file.catalogue_columns().describe();
    warnings = file.catalogue_columns().warnings();
  }

  std::vector<std::string> rows, warnings;
  std::string columns;
};

TEST(Catalogue, OtherColumnsAreTypedAttributesHoweverTheyAreSaved) {
  for (
      const char* content : {
          "sku,Name,Unit Price,Zip,Ships To,Sale,Size\np1,Mug,9.5,01067,DE|FR,TRUE,\n",
          "sku;Name;Unit Price;Zip;Ships To;Sale;Size\r\np1;\"Mug\";\"9,5\";\"01067\";DE | FR;\"true\";\"\"\r\n",
          ",sku,name,unit_price,zip,ships_to,sale,size\n0,p1,Mug,9.5,01067,\"['DE', 'FR']\",True,NaN\n",
          R"({"sku":"p1","name":"Mug","unit":{"price":9.5},"zip":"01067","ships_to":["DE","FR"],"sale":true,"size":null})",
          R"({"item":"p1","type":"item","title":"Mug","attributes":{"unit_price":"9.5","zip":"01067","ships_to":"DE|FR","sale":true,"size":""}})",
      }) {
    EXPECT_THAT(
        ReadCatalogue(content).rows,
        ElementsAre(
            R"(p1,"title":"Mug","attributes":{"sale":true,"ships_to":["DE","FR"],"size":null,"unit_price":9.5,"zip":"01067"}})"))
        << content;
  }
}

TEST(Catalogue, SettingsNameItsColumns) {
  const ReadCatalogue read(
      "code\tgenre\tmood\tstock\na\tDrama, Crime\tdark\t12\nb\tDrama\t\t0\n",
      {{"items.id", "code"}, {"items.tags", "genre,mood"}, {"items.tag_separator", ","}, {"items.available", "stock"}});
  EXPECT_THAT(read.rows, ElementsAre(StartsWith(R"(a,"tags":["Drama","Crime","dark"],"available":true)"),
                                     ::testing::AllOf(StartsWith(R"(b,"tags":["Drama"],"available":false)"),
                                                      HasSubstr(R"("stock":0)"))));
  EXPECT_THAT(read.columns, StartsWith("id from code, tags from genre and mood, available from stock; attributes: "));
  EXPECT_THAT(ReadCatalogue(R"({"id":1,"a":["x"],"b":[{"n":"y"}],"c":"z"})", {{"items.tags", "a,b[*].n,c"}}).rows,
              ElementsAre(::testing::AllOf(HasSubstr(R"("tags":[)"), HasSubstr(R"("x","y","z"])"))));
  EXPECT_THROW(ReadCatalogue("film_ids\tname\ttype\n1\tOne\tMovie\n"), UsageError);
  EXPECT_THROW(ReadCatalogue("code\tname\ttype\na\tOne\tMovie\n"), UsageError);
}

TEST(Catalogue, ADescriptionNeverCostsItsRow) {
  const ReadCatalogue read("id,title,description\np1,Mug," + std::string(kMaxAttributeBytes + 1, 'x') +
                           "\np2,Cup,\"Small.\nsoft, warm, cosy\nBlue.\"\np3,Jug,caf\xE9\n");
  EXPECT_THAT(read.rows,
              ElementsAre(R"(p1,"title":"Mug","attributes":{"description":null}})", HasSubstr("warm, cosy\\u000aBlue."),
                          R"(p3,"title":"Jug","attributes":{"description":null}})"));
  EXPECT_THAT(read.warnings, ElementsAre(StartsWith("'description' is left out of 2 rows")));
  EXPECT_THAT(ReadCatalogue("id,price\na,$9.50\nb,4\nc,ask us\n").warnings,
              ElementsAre(HasSubstr("'price' is text in 1 row, such as 'ask us'")));
}

TEST(Catalogue, AFeedsOwnWordsGiveAvailabilityAndVariants) {
  EXPECT_THAT(ReadCatalogue("id,availability\na,in stock\nb,out_of_stock\nc,https://schema.org/PreOrder\nd,ask\n").rows,
              ElementsAre(HasSubstr(R"("available":true)"), HasSubstr(R"("available":false)"),
                          HasSubstr(R"("available":true)"), ::testing::Not(HasSubstr(R"("available")"))));
  EXPECT_THAT(ReadCatalogue("id,item_group_id,Parent SKU\na,tee,\nb,,cap\nc,,\n").rows,
              ElementsAre(HasSubstr(R"("variant_of":"tee")"), HasSubstr(R"("variant_of":"cap")"),
                          HasSubstr(R"("variant_of":null)")));
}

TEST(Catalogue, WhatDoesNotFitIsLeftOutOfItsRow) {
  const ReadCatalogue read("id,title,tags,embedding\np1," + std::string(2 * kMaxTitleBytes, 't') + ",ok|" +
                           std::string(kMaxTagBytes + 1, 'x') + ",none\np2,Cup,,[0.5 -1e-2]\n");
  EXPECT_THAT(read.rows, ElementsAre(HasSubstr(R"(t...","tags":["ok"],"embedding":[]})"),
                                     R"(p2,"title":"Cup","embedding":[0.5,-0.01]})"));
  EXPECT_THAT(read.warnings, ElementsAre(StartsWith("a tag is left out of 1 row"), StartsWith("the embedding"),
                                         StartsWith("the end of the title")));
  EXPECT_THAT(decode_value(R"({"type":"item","item":1,"embedding":[1,"x"]})"), StartsWith("bad_details"));
}

TEST(Catalogue, AWideFilesBlanksDoNotCrowdOutItsValues) {
  std::string header = "id";
  for (int column = 0; column < 500; ++column) header += ",spec" + std::to_string(column);
  EXPECT_THAT(ReadCatalogue(header + "\np1" + std::string(500, ',') + "7\n").rows,
              ElementsAre(HasSubstr(R"("spec499":7)")));
}

TEST(Catalogue, ItsSettingsAndLayoutSettleDatesAndAmounts) {
  const std::string file = "id;ends;price\na;03/04/2024;1.299 \u20ac\n";
  EXPECT_THAT(ReadCatalogue(file).warnings, ElementsAre(HasSubstr("items.dates=day_first")));
  EXPECT_THAT(ReadCatalogue(file, {{"items.dates", "day_first"}}).rows,
              ElementsAre("a,\"attributes\":{\"ends\":\"2024-04-03T00:00:00Z\",\"price\":\"1299 \u20ac\"}}"));
}

TEST(Catalogue, ShopifysStatusAndStockDecideWhatIsAvailable) {
  const ScratchDir dir;
  const std::string path = dir.write(
      "products.csv",
      "Handle,Title,Published,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,"
      "Variant Price,Status\nboot,Boot,true,boot,shopify,4,deny,9,active\nboot,,,boot,shopify,0,deny,9,\nboot,,,,,,,,\n"
      "urn,Urn,true,urn,shopify,0,deny,9,active\ncap,Cap,true,cap,shopify,0,continue,9,active\n"
      "card,Gift card,true,,,0,deny,9,active\njug,Jug,true,jug,,0,deny,9,draft\n");
  std::map<std::string, bool> available;
  for (const Event& row : read_item_file(path, Settings::from({{"items.preset", "shopify"}}).items).events) {
    available[row.item] = row.details->available.value_or(true);
    EXPECT_EQ(row.details->attributes.at("variant_of"), row.details->attributes.at("handle"));
  }
  EXPECT_EQ(available, (std::map<std::string, bool>{
                           {"boot", true}, {"urn", false}, {"cap", true}, {"Gift card", true}, {"jug", false}}));
}

TEST(Catalogue, OneThatIsXmlOrYieldsNothingIsRefused) {
  const ScratchDir dir;
  for (const char* content : {"", "id,title\n", "\n<?xml version=\"1.0\"?>\n<rss>\n", "<rss><g:id>a, b</g:id></rss>\n"})
    EXPECT_THROW(read_item_file(dir.write("feed", content)), UsageError) << content;
}

TEST(Catalogue, AFooterIsNoItem) {
  EXPECT_THAT(ReadCatalogue("id,title\na,Mug\nTotal,\n# end\n").rows,
              ElementsAre(StartsWith("a,"), HasSubstr("row of totals")));
}

TEST(Catalogue, AnEventsAttributesMustFit) {
  const auto with = [](const std::string& attributes) {
    return decode_value(R"({"type":"item","item":1,"attributes":)" + attributes + "}");
  };
  std::string many = "{";
  for (std::size_t at = 0; at < kMaxAttributes; ++at) many.append("\"a").append(std::to_string(at)).append("\":1,");
  EXPECT_EQ(with(many.substr(0, many.size() - 1) + "}"), "1 item");
  for (const std::string& bad :
       std::vector<std::string>{many + R"("b":1})", "[1]", R"({"a":{"b":1}})", R"({"a":[[1]]})", R"({"Title":"x"})",
                                R"({"":1})", R"({"a":")" + std::string(kMaxAttributeBytes + 1, 'x') + "\"}"})
    EXPECT_THAT(with(bad), StartsWith("bad_details")) << bad;
}

std::string described_by(const InputRecord& record, const SettingValues& values = {}) {
  std::vector<Event> events;
  const Decoded decoded = CatalogueDecoder(Settings::from(values).items).decode(record, kInputNow, events);
  if (decoded.outcome != Decoded::kAccepted) return decoded.rejection.message;
  return events.empty() ? "" : details_of(events[0]);
}

TEST(CatalogueDecoder, ATombstoneOrADeletedRowMakesAnItemUnavailableUntilTheNextRow) {
  const std::string gone = R"(7,"available":false})";
  const SettingValues debezium = {{"items.preset", "debezium"}};
  EXPECT_EQ(described_by({"7", std::nullopt}), gone);
  EXPECT_EQ(described_by({R"({"schema":{},"payload":{"id":7}})", std::nullopt}, debezium), gone);
  EXPECT_EQ(described_by({{}, R"({"op":"d","before":{"id":7,"name":"","price":0},"after":null})"}, debezium), gone);
  EXPECT_EQ(described_by({"7", R"({"name":"Mug"})", kSecond}),
            R"(7,"time":"1970-01-01T00:00:01Z","title":"Mug","available":true})");
  EXPECT_EQ(
      described_by({{}, R"({"payload":{"op":"u","after":{"id":7,"name":"__debezium_unavailable_value","price":2}}})"},
                   debezium),
      R"(7,"available":true,"attributes":{"price":2}})");
  // The key is the table's, and not the item's id.
  EXPECT_EQ(described_by({R"({"id":7})", std::nullopt}, {{"items.preset", "debezium"}, {"items.id", "sku"}}), "");
  EXPECT_THAT(described_by({}), HasSubstr("items.id"));
}

TEST(CatalogueDecoder, ReadsMongoDbsRowsAndPostgresPlaceholders) {
  const SettingValues debezium = {{"items.preset", "debezium"}};
  const std::string row = R"({"_id":{"$oid":"ab"},"price":{"$numberDecimal":"9.50"},"made":{"$date":86400000},)"
                          R"("sizes":[{"$numberLong":"4"}]})";
  EXPECT_EQ(described_by({{}, R"({"op":"c","after":)" + json_string(row) + "}"}, debezium),
            R"(ab,"available":true,"attributes":{"made":"1970-01-02T00:00:00Z","price":9.50,"sizes":["4"]}})");
  for (const char* id : {R"("ab")", R"({"$oid" : "ab"})"}) {
    EXPECT_EQ(described_by({R"({"id":)" + json_string(id) + "}", R"({"op":"d","after":null})"}, debezium),
              R"(ab,"available":false})");
  }
  EXPECT_EQ(described_by({{}, R"({"after":{"id":7,"tags":["-"],"sizes":["-"],"stores":[45]}})"},
                         {{"items.preset", "debezium"}, {"items.missing", "-"}}),
            R"(7,"available":true})");
}

}  // namespace
}  // namespace freshet::testing
