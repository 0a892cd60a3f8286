#include "connectors/formats/extended_json.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>

#include "connectors/formats/json_members.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/list_json.h"
#include "engine/events/numbers.h"
#include "engine/events/times.h"

namespace freshet {
namespace {

std::string plain_json_of(const RawMember& value, std::size_t depth);

std::string json_of_mongo_date(const std::string& plain) {
  std::int64_t milliseconds = 0;
  Time time = 0;
  const char* const end = plain.data() + plain.size();
  const bool is_count = std::from_chars(plain.data(), end, milliseconds).ptr == end;
  return is_count && !__builtin_mul_overflow(milliseconds, kMillisecond, &time) ? json_string(format_time(time))
                                                                                : plain;
}

std::optional<std::string> json_of_mongo_wrapper(const RawMember& only, std::size_t depth) {
  if (only.name == "$oid" || only.name == "$uuid" || only.name == "$symbol") return plain_json_of(only, depth);
  if (only.name == "$date") return json_of_mongo_date(plain_json_of(only, depth));
  if (!only.name.starts_with("$number")) return std::nullopt;
  const bool is_finite =
      only.text.find_first_not_of("0123456789+-.eE") == std::string::npos && parse_decimal(only.text);
  return is_finite ? only.text : "null";
}

std::string plain_json_of(const RawMember& value, std::size_t depth) {
  if (value.kind == RawValue::kAbsent) return "null";
  if (value.kind == RawValue::kText) return json_string(value.text);
  const bool may_wrap =
      value.kind >= RawValue::kList && depth < kMaxNesting && value.text.find("\"$") != std::string::npos;
  const auto members = may_wrap ? json_members(value.text) : std::nullopt;
  if (!members) return value.text;
  if (members->size() == 1) {
    if (std::optional<std::string> json = json_of_mongo_wrapper(members->front(), depth + 1)) return std::move(*json);
  }
  const bool is_object = value.kind == RawValue::kObject;
  std::string json;
  for (const RawMember& member : *members) {
    if (!json.empty()) json += ',';
    if (is_object) json.append(json_string(member.name)).append(":");
    json += plain_json_of(member, depth + 1);
  }
  return is_object ? '{' + json + '}' : '[' + json + ']';
}

}  // namespace

std::string plain_json(std::string_view json) {
  return plain_json_of({"", json.starts_with('[') ? RawValue::kList : RawValue::kObject, std::string(json)}, 0);
}

std::string plain_id(std::string_view id) {
  if (!id.starts_with('"') && !id.starts_with('{')) return std::string(id);
  const auto values = json_members(plain_json(fmt::format("[{}]", id)));
  return values && values->size() == 1 && values->front().kind < RawValue::kList ? values->front().text
                                                                                 : std::string(id);
}

}  // namespace freshet
