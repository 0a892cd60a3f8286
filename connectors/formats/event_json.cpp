#include "connectors/formats/event_json.h"

#include <fmt/format.h>

#include "connectors/formats/list_json.h"

namespace freshet {

std::string_view type_name(const Event& event) {
  switch (event.action) {
    case Action::kDeleteCell: return "delete";
    case Action::kDeleteUser: return "delete_user";
    case Action::kDeleteItem: return "delete_item";
    case Action::kDescribeItem: return "item";
    case Action::kInteract: break;
  }
  return event.type;
}

// By hand, like lists: `send` and `generate` write one for each event, and states hold a checksum of these bytes.
std::string encode_event(const Event& event, const InputSettings& settings) {
  std::string json(settings.reshapes_records() ? kOwnLayoutMark : "{");
  const auto add = [&json](std::string_view key, std::string_view value) {
    json.append("\"").append(key).append("\":").append(value).append(",");
  };
  if (!event.user.empty()) add("user", json_string(event.user));
  if (!event.item.empty()) add("item", json_string(event.item));
  if (!type_name(event).empty()) add("type", json_string(type_name(event)));
  if (event.rating) add("rating", fmt::format("{}", *event.rating / 100.0));
  if (event.time) add("time", json_string(format_time(*event.time)));
  if (const ItemDetails* details = event.details.get()) {
    if (details->title) add("title", json_string(*details->title));
    if (details->tags) add("tags", json_strings(*details->tags));
    if (details->available) add("available", *details->available ? "true" : "false");
  }
  if (json.back() == ',') json.pop_back();
  return json + '}';
}

}  // namespace freshet
