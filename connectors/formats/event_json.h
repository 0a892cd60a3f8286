#pragma once

#include <string>
#include <string_view>

#include "connectors/formats/input_settings.h"
#include "engine/events/event.h"

namespace freshet {

// A record that starts like this has Freshet's own field names, whatever the input.* settings say.
inline constexpr std::string_view kOwnLayoutMark = R"({"freshet":1,)";

// Also with a space after the colon, as many JSON libraries write it.
inline bool has_own_layout(std::string_view json) {
  return json.starts_with(kOwnLayoutMark) || json.starts_with(R"({"freshet": 1,)");
}

// As the type field spells it; empty for a bare rating or no type at all.
std::string_view type_name(const Event& event);

// One line of JSON, without a line end, that a RecordDecoder with the same settings reads back as the same event.
std::string encode_event(const Event& event, const InputSettings& settings);
std::string encode_event(const Event& event);

std::string json_of_attribute(const AttributeValue& value);

// The key of its Kafka record: the alias, so that all of an alias's events stay in order; or the user; or the item.
std::string_view key_of(const Event& event);

}  // namespace freshet
