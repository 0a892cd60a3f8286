#include <boost/algorithm/hex.hpp>

#include "connectors/formats/avro_schema.h"
#include "connectors/formats/list_json.h"
#include "engine/base/errors.h"
#include "tests/support/process.h"
#include "tests/unit/input/fake_registry.h"
#include "tests/unit/input/input_support.h"
#include "tests/unit/input/order_schema.h"

namespace freshet::testing {
namespace {

std::string from_hex(const std::string& digits) { return boost::algorithm::unhex(digits); }

// As the serializers of the confluent-kafka Python client, 2.16.2, write them: schemas 1, 2 and 3.
std::string python_order() {
  return from_hex(
      "000000000102087a6fc3ab02f4d7a697bf638cb502048280808080808020020401c20d0202fb0002020004026100010262049a9999999999"
      "b93f0001ff");
}
std::string python_key() { return from_hex("000000000206616e6e"); }
std::string python_json() { return from_hex("0000000003") + R"({"user":"ann","item":"m7","rating":4.5})"; }

std::string schema_reply(const std::string& schema, const std::string& more = "") {
  return "{\"schema\":" + json_string(schema) + more + "}";
}

std::string transcribed(const std::string& schema, const std::string& bytes) {
  const AvroSchema parsed({schema});
  if (!parsed.problem().empty()) return parsed.problem();
  std::string json;
  const Verdict verdict = parsed.to_json(bytes, json);
  return verdict ? std::string(name_of(verdict->cause)) : json;
}

TEST(Avro, EveryTypeBecomesJson) {
  EXPECT_EQ(
      transcribed(kOrderSchema, python_order().substr(5)),
      R"({"customer":"zoë","kind":"PURCHASE","at":1709287200250,"day":"2024-02-29T00:00:00Z","lines":[{"sku":9007199254740993,)"
      R"("stars":4.50},{"sku":-7,"stars":-0.05}],"gift":{"sku":1,"stars":null},"extra":{"a":true,"b":0.1},"trace":"01ff"})");
  EXPECT_EQ(transcribed(R"({"type":"array","items":"int"})", from_hex("03040204020600")), "[1,2,3]");
}

TEST(Avro, ARecordOfAnyOtherLengthIsRejected) {
  const std::string bytes = python_order().substr(5);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_EQ(transcribed(kOrderSchema, bytes.substr(0, size)), "malformed") << size;
  EXPECT_EQ(transcribed(kOrderSchema, bytes + 'x'), "malformed");
}

TEST(Avro, ClaimedSizesAndDepthAreBounded) {
  const std::string huge = from_hex("feffffffffffffff7f");
  EXPECT_EQ(transcribed(R"("string")", huge), "malformed");
  EXPECT_EQ(transcribed(R"({"type":"array","items":"null"})", huge), "too_large");
  EXPECT_EQ(transcribed(R"({"type":"record","name":"N","fields":[{"name":"next","type":["null","N"]}]})",
                        std::string(100'000, '\2')),
            "too_large");
}

TEST(SchemaRegistry, ReadsWhatThePythonClientWritesAndAsksOnce) {
  FakeRegistry registry;
  registry.answer("/schemas/ids/1", 200, schema_reply(kOrderSchema));
  registry.answer("/schemas/ids/2", 200, schema_reply(R"("string")"));
  registry.answer("/schemas/ids/3", 200, schema_reply("{}", R"(,"schemaType":"JSON")"));
  RecordDecoder decoder = decoder_for({{"input.registry.url", registry.url() + "/"},
                                       {"input.user", "$key,customer,user"},
                                       {"input.item", "lines[*].sku,item"},
                                       {"input.rating", "lines[*].stars"},
                                       {"input.type", "kind"},
                                       {"input.time", "at"}});
  EXPECT_EQ(decode_with(decoder, {{}, python_order()}),
            "zoë 9007199254740993 purchase =450 @1709287200; zoë -7 purchase =-5 @1709287200");
  EXPECT_THAT(decode_with(decoder, {python_key(), python_order()}), StartsWith("ann 9007199254740993"));
  EXPECT_EQ(decode_with(decoder, {{}, python_json()}), "ann m7");
  EXPECT_EQ(registry.requests().size(), 3);
  EXPECT_EQ(decode_value(python_json()), "ann m7 =450");
  EXPECT_THAT(decode_value(python_order()), HasSubstr("set input.registry.url"));
}

TEST(SchemaRegistry, FollowsReferences) {
  FakeRegistry registry;
  const std::string to_kind = R"({"name":"a.Kind","subject":"a/kind","version":2})";
  registry.answer("/subjects/a%2Fkind/versions/2", 200,
                  schema_reply(R"({"type":"enum","name":"Kind","namespace":"a","symbols":["like"]})"));
  registry.answer(
      "/subjects/act/versions/1", 200,
      schema_reply(
          R"({"type":"record","name":"b.Act","fields":[{"name":"user","type":"int"},{"name":"item","type":"int"},{"name":"type","type":"a.Kind"}]})",
          ",\"references\":[" + to_kind + "]"));
  registry.answer("/schemas/ids/1", 200,
                  schema_reply(R"(["a.Kind","b.Act"])",
                               R"(,"references":[{"name":"b.Act","subject":"act","version":1},)" + to_kind + "]"));
  EXPECT_EQ(decode_value(from_hex("000000000102020400"), {{"input.registry.url", registry.url()}}), "1 2 like");
}

TEST(SchemaRegistry, RejectsOnlyWhatTheRegistryRulesOut) {
  FakeRegistry registry;
  const SettingValues values = {{"input.registry.url", registry.url()}};
  EXPECT_THAT(decode_value(python_json(), values), StartsWith("schema: schema 3 cannot be used"));
  registry.answer("/schemas/ids/3", 200, schema_reply("message E {}", R"(,"schemaType":"PROTOBUF")"));
  EXPECT_THAT(decode_value(python_json(), values), StartsWith("schema: schema 3 cannot be used: it is PROTOBUF"));
  registry.answer("/schemas/ids/3", 200, schema_reply(R"({"type":"nonsense"})"));
  EXPECT_THAT(decode_value(python_json(), values), StartsWith("schema: "));
  for (const int status : {FakeRegistry::kHangUp, 200, 302, 401, 403, 404, 429, 500, 503}) {
    registry.answer("/schemas/ids/3", status, "<html>");
    EXPECT_THAT(decode_value(python_json(), values), StartsWith("later: ")) << status;
  }
}

TEST(SchemaRegistry, WaitsOutAnOutageWithoutHammering) {
  FakeRegistry registry;
  RecordDecoder decoder = decoder_for({{"input.registry.url", registry.url()}});
  registry.answer("/schemas/ids/3", 503, "");
  std::string result;
  for (int attempt = 0; attempt < 100; ++attempt) result = decode_with(decoder, {{}, python_json()});
  EXPECT_THAT(result, StartsWith("later: "));
  EXPECT_LT(registry.requests().size(), 10);
  registry.answer("/schemas/ids/3", 200, schema_reply("{}", R"(,"schemaType":"JSON")"));
  EXPECT_TRUE(eventually([&] {
    result = decode_with(decoder, {{}, python_json()});
    return !result.starts_with("later: ");
  }));
  EXPECT_EQ(result, "ann m7 =450");
}

TEST(SchemaRegistry, CredentialsGoToTheRegistryAndNowhereElse) {
  FakeRegistry registry;
  registry.answer("/schemas/ids/3", 401, R"({"error_code":401,"message":"wrong password hunter2"})");
  const std::pair<SettingValues, const char*> cases[] = {
      {{{"input.registry.url", "http://me:hunter2@" + registry.host()}}, "Basic bWU6aHVudGVyMg=="},
      {{{"input.registry.url", registry.url()}, {"input.registry.user", "me"}, {"input.registry.password", "hunter2"}},
       "Basic bWU6aHVudGVyMg=="},
      {{{"input.registry.url", registry.url()}, {"input.registry.token", "hunter2"}}, "Bearer hunter2"}};
  for (const auto& [values, authorization] : cases) {
    const std::string message = decode_value(python_json(), values);
    EXPECT_THAT(message, HasSubstr(registry.url() + " refuses access"));
    EXPECT_THAT(message, Not(HasSubstr("hunter2")));
    EXPECT_THAT(registry.requests().back(), HasSubstr(authorization));
    Settings settings = Settings::from(values);
    SettingTable table;
    settings.bind(table);
    for (const auto& [name, text] : table.values()) EXPECT_THAT(text, Not(HasSubstr("hunter2"))) << name;
  }
  const auto without_scheme = [&registry] { decoder_for({{"input.registry.url", "me:hunter2@" + registry.host()}}); };
  EXPECT_THAT(without_scheme, ::testing::ThrowsMessage<UsageError>(Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace freshet::testing
