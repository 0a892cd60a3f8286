#include "connectors/formats/json_members.h"

#include <simdjson.h>

#include "engine/base/text.h"

namespace freshet {
namespace {

simdjson::error_code read_json_member(simdjson::ondemand::value value, RawMember& member) {
  std::string_view text = trimmed(value.raw_json_token());
  if (text.empty()) return simdjson::TAPE_ERROR;
  if (text[0] == '{' || text[0] == '[') {
    member.kind = text[0] == '{' ? RawValue::kObject : RawValue::kList;
    SIMDJSON_TRY(simdjson::to_json_string(value).get(text));
  } else if (text[0] == '"') {
    member.kind = RawValue::kText;
    SIMDJSON_TRY(value.get_string().get(text));
  } else if (text == "true" || text == "false") {
    member.kind = RawValue::kBoolean;
  } else if (text == "null" || text == "NaN") {
    return simdjson::SUCCESS;
  } else if (text.find_first_not_of("0123456789+-.eE") == std::string_view::npos) {
    member.kind = RawValue::kNumber;
  } else {
    return simdjson::TAPE_ERROR;
  }
  member.text = text;
  return simdjson::SUCCESS;
}

simdjson::error_code read_json_members(std::string_view json, std::vector<RawMember>& members) {
  thread_local simdjson::ondemand::parser parser;
  const simdjson::padded_string padded(json);
  simdjson::ondemand::document document;
  SIMDJSON_TRY(parser.iterate(padded).get(document));
  if (json[0] == '[') {
    simdjson::ondemand::array array;
    SIMDJSON_TRY(document.get_array().get(array));
    for (auto element : array) {
      simdjson::ondemand::value value;
      SIMDJSON_TRY(element.get(value));
      SIMDJSON_TRY(read_json_member(value, members.emplace_back()));
    }
  } else {
    simdjson::ondemand::object object;
    SIMDJSON_TRY(document.get_object().get(object));
    for (auto entry : object) {
      simdjson::ondemand::field field;
      std::string_view key;
      SIMDJSON_TRY(std::move(entry).get(field));
      SIMDJSON_TRY(field.unescaped_key().get(key));
      members.push_back({std::string(key)});
      SIMDJSON_TRY(read_json_member(field.value(), members.back()));
    }
  }
  return document.current_location().error() == simdjson::SUCCESS ? simdjson::TRAILING_CONTENT : simdjson::SUCCESS;
}

}  // namespace

std::optional<std::vector<RawMember>> json_members(std::string_view json) {
  json = trimmed(json);
  std::vector<RawMember> members;
  if (!(json.starts_with('{') && json.ends_with('}')) && !(json.starts_with('[') && json.ends_with(']')))
    return std::nullopt;
  if (read_json_members(json, members) != simdjson::SUCCESS) return std::nullopt;
  return members;
}

}  // namespace freshet
