#include <avro.h>
#include <fmt/format.h>

#include <cstring>

#include "connectors/formats/avro_schema.h"
#include "connectors/formats/binary_json.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/timestamps.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

// libavro's own reader allocates whatever length a record claims and recurses without a limit. This one does neither.
class AvroTranscriber {
 public:
  AvroTranscriber(std::string_view bytes, std::string& json) : rest_(bytes), json_(json) {}

  Verdict transcribe(avro_schema_t schema) {
    json_.clear();
    value(schema, 0);
    if (!rest_.empty()) mismatch();
    return verdict_;
  }

 private:
  // After a failure every read gives zero, so that all loops end.
  void fail(Rejection rejection) {
    if (!verdict_) verdict_ = std::move(rejection);
    rest_ = {};
  }
  void mismatch() { fail({RejectCause::kMalformed, "the record does not match its Avro schema"}); }

  std::string_view take(std::int64_t size) {
    if (size < 0 || static_cast<std::size_t>(size) > rest_.size()) {
      mismatch();
      return {};
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::int64_t integer() {
    std::uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1)[0]);
      zigzag |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
    }
    mismatch();
    return 0;
  }

  int choice(std::size_t choices) {
    const std::int64_t index = integer();
    if (index < 0 || static_cast<std::size_t>(index) >= choices) mismatch();
    return verdict_ ? -1 : static_cast<int>(index);
  }

  template <class Float>
  void floating() {
    Float number = 0;
    const std::string_view bytes = take(sizeof number);
    if (!bytes.empty()) std::memcpy(&number, bytes.data(), sizeof number);
    json_ += fmt::format("{}", number);
  }

  std::string_view binary(avro_schema_t schema) {
    return take(is_avro_fixed(schema) ? avro_schema_fixed_size(schema) : integer());
  }

  void date(std::int64_t days) {
    constexpr std::int64_t kMostDays = INT64_MAX / kDay;
    json_ +=
        json_string(days < -kMostDays || days > kMostDays ? fmt::format("day {}", days) : format_time(days * kDay));
  }

  void record(avro_schema_t schema, std::size_t depth) {
    const auto size = static_cast<int>(avro_schema_record_size(schema));
    TextCursor first{size > 0 ? avro_schema_record_field_name(schema, 0) : ""};
    if (size == 1 && first.take(AvroSchema::kDateName)) return date(integer());
    if (size == 1 && first.take(AvroSchema::kDecimalName)) {
      json_ += decimal_json(binary(avro_schema_record_field_get_by_index(schema, 0)),
                            static_cast<std::int64_t>(value_of_digits(first.digits())));
      return;
    }
    if (size == 2 && first.rest == "scale" && avro_schema_name(schema) == kVariableScaleDecimal) {
      const std::int64_t scale = integer();
      json_ += decimal_json(take(integer()), scale);
      return;
    }
    json_ += '{';
    for (int at = 0; at < size && !verdict_; ++at) {
      json_.append(at > 0 ? ",\"" : "\"").append(avro_schema_record_field_name(schema, at)).append("\":");
      value(avro_schema_record_field_get_by_index(schema, at), depth + 1);
    }
    json_ += '}';
  }

  void collection(avro_schema_t element, bool keyed, std::size_t depth) {
    json_ += keyed ? '{' : '[';
    for (std::int64_t count = integer(); count != 0 && !verdict_; count = integer()) {
      // A negative count is followed by the block's size in bytes.
      if (count < 0) integer();
      for (; count != 0 && !verdict_; count += count < 0 ? 1 : -1) {
        if (keyed) json_.append(json_string(take(integer()))).push_back(':');
        value(element, depth + 1);
        json_ += ',';
      }
    }
    if (json_.back() == ',') json_.pop_back();
    json_ += keyed ? '}' : ']';
  }

  void value(avro_schema_t schema, std::size_t depth) {
    if (json_.size() > kMaxRecordBytes) return fail(record_too_large());
    if (depth > kMaxNesting) return fail(record_too_deep());
    switch (avro_typeof(schema)) {
      case AVRO_NULL: json_ += "null"; break;
      case AVRO_BOOLEAN: json_ += take(1) == "\1" ? "true" : "false"; break;
      case AVRO_INT32:
      case AVRO_INT64: json_ += std::to_string(integer()); break;
      case AVRO_FLOAT: floating<float>(); break;
      case AVRO_DOUBLE: floating<double>(); break;
      case AVRO_STRING: json_ += json_string(take(integer())); break;
      case AVRO_BYTES:
      case AVRO_FIXED: json_ += hex_json(binary(schema)); break;
      case AVRO_RECORD: record(schema, depth); break;
      case AVRO_ARRAY: collection(avro_schema_array_items(schema), false, depth); break;
      case AVRO_MAP: collection(avro_schema_map_values(schema), true, depth); break;
      case AVRO_LINK: value(avro_schema_link_target(schema), depth); break;
      case AVRO_ENUM:
        if (const int index = choice(avro_schema_enum_number_of_symbols(schema)); index >= 0) {
          json_ += json_string(avro_schema_enum_get(schema, index));
        }
        break;
      case AVRO_UNION:
        if (const int index = choice(avro_schema_union_size(schema)); index >= 0)
          value(avro_schema_union_branch(schema, index), depth);
        break;
      default: mismatch();
    }
  }

  std::string_view rest_;
  std::string& json_;
  Verdict verdict_;
};

}  // namespace

Verdict AvroSchema::to_json(std::string_view bytes, std::string& json) const {
  return AvroTranscriber(bytes, json).transcribe(root_);
}

}  // namespace freshet
