// libFuzzer targets for the parsers of input. FUZZ_TARGET names the one to run; scripts/fuzz sets it.

#include <cstdio>
#include <cstdlib>
#include <map>

#include "connectors/files/event_file.h"
#include "connectors/formats/avro_schema.h"
#include "connectors/formats/event_json.h"
#include "connectors/formats/protobuf_schema.h"
#include "connectors/formats/record_decoder.h"
#include "connectors/formats/request_json.h"
#include "engine/base/errors.h"
#include "engine/ranking/matching.h"
#include "engine/ranking/wrong_rules.h"
#include "tests/support/memory_store.h"
#include "tests/unit/input/order_schema.h"

namespace freshet {
namespace {

constexpr Time kFuzzNow = 1'800'000'000 * kSecond;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", what);
  std::abort();
}

void check_rejection(const Rejection& rejection) {
  require(is_utf8(rejection.message) && is_utf8(rejection.type), "a rejection is UTF-8");
  require(!rejection.message.empty() && rejection.message.size() < 500, "a rejection is short");
  require(excerpt(rejection.message, 500) == rejection.message, "a rejection has no control character");
}

// Whatever is accepted must survive `send`.
void check_events(const std::vector<Event>& events) {
  static RecordDecoder decoder({}, {});
  for (const Event& event : events) {
    const std::string json = encode_event(event);
    std::vector<Event> again;
    decoder.decode({{}, json}, kFuzzNow, again);
    require(again.size() == 1 && encode_event(again[0]) == json, "an event is read back as it was written");
  }
}

InputSettings nested_settings() {
  InputSettings settings;
  SettingTable table;
  settings.bind(table);
  table.set("input.user", "$key.id,$key,context.user,user");
  table.set("input.item", "orders[*].lines[*].sku,list[1],item");
  table.set("input.time", "orders[*].at");
  table.set("input.tags", "genres[*].name,tags");
  table.set("input.row", "payload.after,after");
  table.set("input.deleted", "op=d");
  table.set("input.filter", "context.bot!=true");
  return settings;
}

void fuzz_time(std::string_view text) {
  for (const DateStyle style :
       {DateStyle::kAuto, DateStyle::kDayFirst, DateStyle::kMonthFirst, DateStyle::kCompact, DateStyle::kSpreadsheet}) {
    const std::optional<Time> time = parse_time(text, style);
    if (time) require(parse_time(format_time(*time)) == time, "a time is read back as it was written");
  }
}

// The key stands after the value, behind a byte 1.
void fuzz_record(std::string_view bytes) {
  static RecordDecoder plain({}, {}), nested(nested_settings(), {});
  const std::size_t split = bytes.find('\1');
  InputRecord record{{}, bytes.substr(0, split)};
  if (split != std::string_view::npos) record.key = bytes.substr(split + 1);
  for (RecordDecoder* decoder : {&plain, &nested}) {
    std::vector<Event> events;
    const Decoded decoded = decoder->decode(record, kFuzzNow, events);
    require(decoded.outcome == Decoded::kAccepted || events.empty(), "a rejected record gives no event");
    if (decoded.outcome == Decoded::kRejected) check_rejection(decoded.rejection);
    check_events(events);
  }
}

void fuzz_file(std::string_view bytes) {
  for (const Content content : {Content::kEvents, Content::kPairs, Content::kCatalogue}) {
    try {
      EventFile file({"file", std::string(bytes)}, {}, {}, content);
      std::vector<Event> events;
      std::uint64_t last_line = 0;
      for (Row row; file.next(kFuzzNow, events, row); last_line = row.line) {
        require(row.line >= last_line && row.line > 0, "rows come in order");
        if (row.rejection) check_rejection(*row.rejection);
      }
      check_events(events);
    } catch (const UsageError& error) {
      require(is_utf8(error.what()), "a refusal is UTF-8");
    } catch (const FatalError&) {
      require(bytes.starts_with("\x1f\x8b") || bytes.starts_with("\x28\xB5") || bytes.starts_with("\x50\x2A"),
              "only a compressed file can be damaged beyond a row");
    }
  }
}

void fuzz_avro(std::string_view bytes) {
  static const AvroSchema order({testing::kOrderSchema});
  static const AvroSchema tree(
      {R"({"type":"record","name":"T","fields":[{"name":"a","type":["null","bytes",{"type":"map","values":"T"}]}]})"});
  for (const AvroSchema* schema : {&order, &tree}) {
    std::string json;
    if (const Verdict verdict = schema->to_json(bytes, json)) {
      check_rejection(*verdict);
    } else {
      fuzz_record(json);
    }
  }
}

void fuzz_protobuf(std::string_view bytes) {
  static const ProtobufSchema order({ProtobufFile{"order.proto", testing::kOrderProto}});
  std::string json;
  if (const Verdict verdict = order.to_json(bytes, ZeroNumbers::kPresent, json)) {
    check_rejection(*verdict);
  } else {
    fuzz_record(json);
  }
}

void fuzz_condition(std::string_view text) {
  static testing::MemoryStore store;
  static Tables tables(store);
  static const DigestKey key;
  static const EngineSettings settings;
  static Catalog catalog(settings, tables, key, false);
  for (const char* name : {"1", "x", "2024-03-01", "true"}) {
    const ItemDetails details{name, std::vector<std::string>{name, "2"}, true, {{"a", AttributeValue::spelled(name)}}};
    Delta delta;
    catalog.describe({.item = name, .details = std::make_shared<ItemDetails>(details)}, 0, kNever, delta);
  }
  const AttributeValues params = {{"p", AttributeValue::list({"1", "x"})}};
  try {
    Condition negation{Condition::Op::kNot, {Condition::parse(text)}};
    const std::vector<std::string> items = {"x", "unknown", "1"};
    const Bindings bindings{&params, items, kFuzzNow};
    require(items_matching(catalog, negation, bindings).count() +
                    items_matching(catalog, negation.parts[0], bindings).count() ==
                catalog.size(),
            "an item meets a condition or its negation");
    check_condition(catalog, negation, params);
  } catch (const RequestError& error) {
    require(*error.what() != '\0', "a refusal says why");
  }
}

void fuzz_request(std::string_view text) {
  try {
    const Requests requests = parse_requests(text);
    require(!requests.all.empty() && requests.all.size() <= kMostRequestsOfAPage, "a page is within its limit");
  } catch (const RequestError& error) {
    require(*error.what() != '\0', "a refusal says why");
  }
}

void fuzz_settings(std::string_view text) {
  for (const char* name : {"input.item", "input.filter", "input.columns"}) {
    try {
      InputSettings settings;
      SettingTable table;
      settings.bind(table);
      table.set(name, std::string(text));
      std::vector<Event> events;
      RecordDecoder(settings, {}).decode({"k", R"({"user":1,"item":2,"a":[{"b":[3,"x"]},null]})"}, kFuzzNow, events);
      EventFile file({"file", "1,2,3\n"}, settings, {}, Content::kEvents);
      for (Row row; file.next(kFuzzNow, events, row);) check_events(events);
    } catch (const UsageError& error) {
      require(*error.what() != '\0', "a refusal says why");
    }
  }
}

}  // namespace
}  // namespace freshet

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::map<std::string, void (*)(std::string_view)> targets = {
      {"time", freshet::fuzz_time},         {"record", freshet::fuzz_record},
      {"file", freshet::fuzz_file},         {"avro", freshet::fuzz_avro},
      {"protobuf", freshet::fuzz_protobuf}, {"condition", freshet::fuzz_condition},
      {"settings", freshet::fuzz_settings}, {"request", freshet::fuzz_request}};
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const auto target = targets.at(name != nullptr ? name : "record");
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
