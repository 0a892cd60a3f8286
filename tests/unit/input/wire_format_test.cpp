#include <fmt/format.h>

#include <boost/algorithm/hex.hpp>

#include "connectors/formats/avro_schema.h"
#include "connectors/formats/protobuf_schema.h"
#include "engine/base/errors.h"
#include "tests/support/fake_registry.h"
#include "tests/support/process.h"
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

TEST(Avro, DefaultsAndPropertiesCannotSpoilASchema) {
  EXPECT_EQ(transcribed(R"({"type":"record","name":"Row","namespace":null,"fields":[{"name":"price","default":"\u0000",
      "type":{"type":"bytes","logicalType":"decimal","scale":1,"connect.default":"\u0000"}}]})",
                        from_hex("0220")),
            R"({"price":3.2})");
}

TEST(Avro, ADecimalIsOneWhereverItsNameStands) {
  const std::string stars =
      R"({"type":"fixed","name":"Stars","namespace":"a","size":1,"logicalType":"decimal","scale":1})";
  EXPECT_EQ(transcribed(R"({"type":"record","name":"a.Row","fields":[{"name":"old","type":)" + stars +
                            R"(},{"name":"rating","type":["null","Stars"]},{"name":"next","type":"a.Stars"}]})",
                        from_hex("0a0220ff")),
            R"({"old":1.0,"rating":3.2,"next":-0.1})");
  std::string json;
  EXPECT_FALSE(AvroSchema({stars, R"({"type":"array","items":"a.Stars"})"}).to_json(from_hex("022000"), json));
  EXPECT_EQ(json, "[3.2]");
  EXPECT_EQ(transcribed(R"({"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data","fields":[
      {"name":"scale","type":"int"},{"name":"value","type":"bytes"}]})",
                        from_hex("020220")),
            "3.2");
}

// As protoc 3.21 encodes it, behind the indexes of the schema's second message.
std::string protobuf_order() {
  return from_hex(
      "02020a047a6fc3ab10011a0b08a0ce86af061080e59a77221308818080808080801012080a0201c210041802220b08f9ffffffffffffff"
      "ff012a0408031001321d0a1b0a0161121632140a0911000000000000e03f0a0208000a031a01783a004500000000520201ff620708e80f"
      "1002181d6a0d0a0345555210091880e788d803");
}

std::string protobuf_json(const std::string& schema, const std::string& bytes,
                          ZeroNumbers zeros = ZeroNumbers::kAbsent) {
  const ProtobufSchema parsed({{"test.proto", schema}});
  if (!parsed.problem().empty()) return parsed.problem();
  std::string json;
  const Verdict verdict = parsed.to_json(bytes, zeros, json);
  return verdict ? std::string(name_of(verdict->cause)) : json;
}

TEST(Protobuf, EveryTypeBecomesJson) {
  EXPECT_EQ(
      protobuf_json(kOrderProto, protobuf_order()),
      R"({"customer_id":"zoë","kind":"PURCHASE","at":"2024-03-01T10:00:00.250Z","lines":[{"sku":9007199254740993,)"
      R"("stars":4.50},{"sku":-7}],"flags":{"3":true},"extra":{"a":[0.5,null,"x"]},"visits":0,"rating":0,)"
      R"("trace":"01ff","day":"2024-02-29","total":9.99})");
}

TEST(Protobuf, IndexesNameTheMessage) {
  EXPECT_EQ(protobuf_json(kOrderProto, from_hex("000a0161")), R"({"id":"a"})");
  EXPECT_EQ(protobuf_json(kOrderProto, from_hex("0402000807")), R"({"sku":7})");
  for (const char* indexes : {"", "01", "02", "0204", "0201", "040202", "040206", "feffffff0f02"})
    EXPECT_EQ(protobuf_json(kOrderProto, from_hex(indexes)), "malformed") << indexes;
}

TEST(Protobuf, IndexesPassOverTheTypesBehindMaps) {
  const std::string schema = R"(syntax = "proto3";
      message Outer { map<string, string> labels = 1; message A { int32 a = 1; } message B { int32 b = 1; } })";
  EXPECT_EQ(protobuf_json(schema, from_hex("0400000807")), R"({"a":7})");
  EXPECT_EQ(protobuf_json(schema, from_hex("0400020807")), R"({"b":7})");
}

TEST(Avro, DebeziumsDateIsADate) {
  EXPECT_EQ(transcribed(R"({"type":"int","connect.name":"io.debezium.time.Date"})", from_hex("e8c402")),
            R"("2026-12-01T00:00:00Z")");
}

TEST(Protobuf, AZeroThatWasNotSentCountsOnlyInACatalogue) {
  const std::string schema = R"(syntax = "proto3"; enum Kind { VIEW = 0; }
      message Row { int32 stock = 1; bool available = 2; Kind kind = 3; optional int32 price = 4; })";
  EXPECT_EQ(protobuf_json(schema, from_hex("00")), R"({"available":false,"kind":"VIEW"})");
  EXPECT_EQ(protobuf_json(schema, from_hex("001805"), ZeroNumbers::kPresent),
            R"({"stock":0,"available":false,"kind":5})");
  EXPECT_EQ(protobuf_json("message Old { optional int32 a = 1 [default = 7]; optional bool b = 2; }", from_hex("00")),
            R"({"a":7})");
}

TEST(Protobuf, BadRecordsAndSchemasAreRefusedWithinBounds) {
  EXPECT_EQ(protobuf_json(kOrderProto, protobuf_order().substr(0, 20)), "malformed");
  EXPECT_EQ(protobuf_json(kOrderProto, from_hex("000a01ff")), "malformed");
  std::string deep, wide = "syntax = \"proto3\"; message Row { repeated Row rows = 1;", many = from_hex("00"), nested;
  for (int level = 0; level < 40; ++level) deep.insert(0, {'\x5a', static_cast<char>(deep.size())});
  EXPECT_EQ(protobuf_json(kOrderProto, from_hex("0202") + deep), "too_large");
  for (int field = 2; field < 500; ++field) wide += fmt::format("string f{0} = {0};", field);
  for (int row = 0; row < 20'000; ++row) many.append("\x0a\x00", 2);
  EXPECT_EQ(protobuf_json(wide + "}", many), "too_large");
  for (int level = 0; level < 100'000; ++level) nested += "message M {";
  EXPECT_THAT(protobuf_json(nested, ""), HasSubstr("levels deep"));
  EXPECT_THAT(protobuf_json("message {", ""), StartsWith("line 1: "));
  EXPECT_THAT(protobuf_json("import \"kind.proto\"; message M {}", ""), HasSubstr("imports kind.proto"));
}

TEST(SchemaRegistry, ReadsProtobufWithItsImportsAndInBase64) {
  FakeRegistry registry;
  const std::string protobuf = R"(,"schemaType":"PROTOBUF")";
  registry.answer(
      "/subjects/view/versions/1", 200,
      schema_reply("Cgd2LnByb3RvIisKAVYSEgoEdXNlchgBIAEoCVIEdXNlchISCgRpdGVtGAIgASgJUgRpdGVtYgZwcm90bzM=", protobuf));
  registry.answer("/schemas/ids/1", 200,
                  schema_reply(R"(syntax = "proto3"; import "a/view.proto"; message Page { V view = 1; })",
                               protobuf + R"(,"references":[{"name":"a/view.proto","subject":"view","version":1}])"));
  EXPECT_EQ(
      decode_value(from_hex("0000000001000a060a0161120162"),
                   {{"input.registry.url", registry.url()}, {"input.user", "view.user"}, {"input.item", "view.item"}}),
      "a b");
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
  registry.answer("/subjects/a%2Fkind/versions/3", 200,
                  schema_reply(R"({"type":"enum","name":"Kind","namespace":"a","symbols":["like","view"]})"));
  for (const std::string& again : {to_kind, std::string(R"({"name":"a.Kind","subject":"a/kind","version":3})")}) {
    registry.answer(
        "/schemas/ids/1", 200,
        schema_reply(R"(["a.Kind","b.Act"])",
                     fmt::format(R"(,"references":[{{"name":"b.Act","subject":"act","version":1}},{}])", again)));
    EXPECT_EQ(decode_value(from_hex("000000000102020400"), {{"input.registry.url", registry.url()}}), "1 2 like");
  }
}

TEST(SchemaRegistry, AnIdThatNoRegistryGivesOutIsRejectedUnasked) {
  FakeRegistry registry;
  registry.answer("/schemas/ids/2147483648", 404, R"({"error_code":404,"message":"HTTP 404 Not Found"})");
  EXPECT_THAT(decode_value(from_hex("008000000001"), {{"input.registry.url", registry.url()}}), StartsWith("schema: "));
  EXPECT_THAT(registry.requests(), IsEmpty());
}

TEST(SchemaRegistry, RejectsOnlyWhatTheRegistryRulesOut) {
  FakeRegistry registry;
  const SettingValues values = {{"input.registry.url", registry.url()}};
  EXPECT_THAT(decode_value(python_json(), values), StartsWith("schema: schema 3 cannot be used"));
  registry.answer("/schemas/ids/3", 200, schema_reply("<schema/>", R"(,"schemaType":"XSD")"));
  EXPECT_THAT(decode_value(python_json(), values), StartsWith("schema: schema 3 cannot be used: it is XSD"));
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
      {{{"input.registry.url", registry.url()}, {"input.registry.token", "hunter2"}}, "Bearer hunter2"},
      {{{"input.registry.url", registry.url()}, {"input.registry.headers", "target-sr-cluster: a, Pool-Id: hunter2"}},
       "target-sr-cluster: a\r\nPool-Id: hunter2\r\n"}};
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
