#include "connectors/formats/protobuf_json.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <cmath>

#include "connectors/formats/binary_json.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/timestamps.h"

namespace freshet {
namespace {

using ProtobufMessage = google::protobuf::Message;
using ProtobufField = google::protobuf::FieldDescriptor;

// A schema may give a well-known name to a message of its own, so these take nothing for granted.
std::int64_t integer_member(const ProtobufMessage& message, const std::string& name) {
  const ProtobufField* field = message.GetDescriptor()->FindFieldByName(name);
  if (field == nullptr || field->is_repeated()) return 0;
  if (field->cpp_type() == ProtobufField::CPPTYPE_INT32) return message.GetReflection()->GetInt32(message, field);
  return field->cpp_type() == ProtobufField::CPPTYPE_INT64 ? message.GetReflection()->GetInt64(message, field) : 0;
}

std::string bytes_member(const ProtobufMessage& message, const std::string& name) {
  const ProtobufField* field = message.GetDescriptor()->FindFieldByName(name);
  if (field == nullptr || field->is_repeated() || field->cpp_type() != ProtobufField::CPPTYPE_STRING) return "";
  return message.GetReflection()->GetString(message, field);
}

std::string protobuf_timestamp_json(std::int64_t seconds, std::int64_t nanos) {
  constexpr std::int64_t kMostSeconds = INT64_MAX / kSecond - 3, kZeroTimeOfGo = -62'135'596'800;
  if (seconds == kZeroTimeOfGo) return "null";
  return json_string(seconds < -kMostSeconds || seconds > kMostSeconds ? fmt::format("second {}", seconds)
                                                                       : format_time(seconds * kSecond + nanos));
}

// Of a message that stands for one date or number; otherwise empty.
std::string protobuf_scalar_json(const ProtobufMessage& message) {
  const std::string& type = message.GetDescriptor()->full_name();
  const auto integer = [&message](const char* name) { return integer_member(message, name); };
  if (type == "google.protobuf.Timestamp") return protobuf_timestamp_json(integer("seconds"), integer("nanos"));
  if (type == "google.type.Date")
    return fmt::format(R"("{:04}-{:02}-{:02}")", integer("year"), integer("month"), integer("day"));
  if (type == "google.type.Money")
    return fmt::format("{}",
                       (static_cast<double>(integer("units")) * 1e9 + static_cast<double>(integer("nanos"))) / 1e9);
  if (type == "confluent.type.Decimal" || message.GetDescriptor()->name() == kVariableScaleDecimal)
    return decimal_json(bytes_member(message, "value"), integer("scale"));
  return "";
}

// Whether the message is there only to hold one of its fields.
bool is_protobuf_wrapper(const google::protobuf::Descriptor& type) {
  return type.file()->name() == "google/protobuf/wrappers.proto" ||
         type.file()->name() == "google/protobuf/struct.proto" || type.full_name() == "google.type.Decimal";
}

class ProtobufTranscriber {
 public:
  ProtobufTranscriber(ZeroNumbers zeros, std::string& json) : zeros_(zeros), json_(json) {}

  Verdict transcribe(const ProtobufMessage& message) {
    json_.clear();
    object(message, 0);
    return verdict_;
  }

 private:
  static constexpr int kNotRepeated = -1;

  bool is_given(const ProtobufMessage& message, const ProtobufField& field) const {
    if (field.is_repeated() || message.GetReflection()->HasField(message, &field)) return true;
    if (field.has_presence()) return field.has_default_value() && field.containing_oneof() == nullptr;
    return zeros_ == ZeroNumbers::kPresent || field.cpp_type() == ProtobufField::CPPTYPE_BOOL ||
           field.cpp_type() == ProtobufField::CPPTYPE_ENUM;
  }

  void close(char bracket) {
    if (json_.back() == ',') json_.pop_back();
    json_ += bracket;
  }

  void object(const ProtobufMessage& message, std::size_t depth) {
    if (const std::string scalar = protobuf_scalar_json(message); !scalar.empty()) {
      json_ += scalar;
      return;
    }
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    if (is_protobuf_wrapper(type)) return unwrap(message, depth);
    json_ += '{';
    for (int at = 0; at < type.field_count() && !verdict_; ++at) {
      if (!is_given(message, *type.field(at))) continue;
      json_.append(json_string(type.field(at)->name())).push_back(':');
      member(message, *type.field(at), depth + 1);
      json_ += ',';
    }
    close('}');
  }

  void unwrap(const ProtobufMessage& message, std::size_t depth) {
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    const ProtobufField* held = type.field_count() == 1 ? type.field(0) : nullptr;
    if (type.oneof_decl_count() == 1)
      held = message.GetReflection()->GetOneofFieldDescriptor(message, type.oneof_decl(0));
    if (held == nullptr || held->name() == "null_value") {
      json_ += "null";
    } else {
      member(message, *held, depth);
    }
  }

  void member(const ProtobufMessage& message, const ProtobufField& field, std::size_t depth) {
    if (!field.is_repeated()) return value(message, field, kNotRepeated, depth);
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    json_ += field.is_map() ? '{' : '[';
    for (int at = 0, size = reflection.FieldSize(message, &field); at < size && !verdict_; ++at) {
      if (field.is_map()) {
        entry(reflection.GetRepeatedMessage(message, &field, at), depth + 1);
      } else {
        value(message, field, at, depth + 1);
      }
      json_ += ',';
    }
    close(field.is_map() ? '}' : ']');
  }

  void entry(const ProtobufMessage& pair, std::size_t depth) {
    const ProtobufField& key = *pair.GetDescriptor()->map_key();
    const char* quote = key.type() == ProtobufField::TYPE_STRING ? "" : "\"";
    json_ += quote;
    value(pair, key, kNotRepeated, depth);
    json_.append(quote).push_back(':');
    value(pair, *pair.GetDescriptor()->map_value(), kNotRepeated, depth);
  }

  template <class Float>
  void floating(Float number) {
    json_ += std::isfinite(number) ? fmt::format("{}", number) : fmt::format("\"{}\"", number);
  }

  void value(const ProtobufMessage& message, const ProtobufField& field, int at, std::size_t depth) {
    if (json_.size() > kMaxRecordBytes) verdict_ = record_too_large();
    if (depth > kMaxNesting) verdict_ = record_too_deep();
    if (verdict_) return;
    using Reflection = google::protobuf::Reflection;
    const Reflection& reflection = *message.GetReflection();
    const auto get = [&](auto single, auto repeated) {
      return at == kNotRepeated ? (reflection.*single)(message, &field) : (reflection.*repeated)(message, &field, at);
    };
    const auto plain = [&](auto single, auto repeated) { json_ += fmt::format("{}", get(single, repeated)); };
    switch (field.cpp_type()) {
      case ProtobufField::CPPTYPE_BOOL: return plain(&Reflection::GetBool, &Reflection::GetRepeatedBool);
      case ProtobufField::CPPTYPE_INT32: return plain(&Reflection::GetInt32, &Reflection::GetRepeatedInt32);
      case ProtobufField::CPPTYPE_INT64: return plain(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
      case ProtobufField::CPPTYPE_UINT32: return plain(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32);
      case ProtobufField::CPPTYPE_UINT64: return plain(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64);
      case ProtobufField::CPPTYPE_FLOAT: return floating(get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat));
      case ProtobufField::CPPTYPE_DOUBLE: return floating(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
      case ProtobufField::CPPTYPE_ENUM: {
        const int number = get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue);
        const google::protobuf::EnumValueDescriptor* symbol = field.enum_type()->FindValueByNumber(number);
        json_ += symbol != nullptr ? json_string(symbol->name()) : std::to_string(number);
        return;
      }
      case ProtobufField::CPPTYPE_STRING: {
        const std::string text = get(&Reflection::GetString, &Reflection::GetRepeatedString);
        json_ += field.type() == ProtobufField::TYPE_BYTES ? hex_json(text) : json_string(text);
        return;
      }
      case ProtobufField::CPPTYPE_MESSAGE:
        return object(at == kNotRepeated ? reflection.GetMessage(message, &field)
                                         : reflection.GetRepeatedMessage(message, &field, at),
                      depth);
    }
  }

  const ZeroNumbers zeros_;
  std::string& json_;
  Verdict verdict_;
};

}  // namespace

Verdict protobuf_to_json(const google::protobuf::Message& message, ZeroNumbers zeros, std::string& json) {
  return ProtobufTranscriber(zeros, json).transcribe(message);
}

}  // namespace freshet
