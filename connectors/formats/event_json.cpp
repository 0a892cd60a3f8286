#include "connectors/formats/event_json.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/formats/fields.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/order_lines.h"

namespace freshet {
namespace {

std::string json_of_attributes(const ItemDetails& details) {
  std::string json;
  for (const auto& [name, value] : details.attributes) {
    json.append(json.empty() ? "{" : ",").append(json_string(name)).append(":");
    json += value ? json_of_attribute(*value) : "null";
  }
  return json.empty() ? "{}" : json + '}';
}

std::string json_of_context(const AttributeValues& context) {
  std::string json;
  for (const auto& [name, value] : context)
    json.append(json.empty() ? "{" : ",").append(json_string(name)).append(":").append(json_of_attribute(value));
  return json + '}';
}

std::string json_of_money(Money money) {
  std::string text = fmt::format("{}.{:04}", money / kMoneyUnit, money % kMoneyUnit);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

std::string json_of_attribute(const AttributeValue& value) {
  if (value.type == AttributeValue::Type::kList) return json_strings(value.texts);
  return value.type == AttributeValue::Type::kText ? json_string(value.texts[0]) : value.texts[0];
}

std::string_view key_of(const Event& event) {
  if (!event.alias.empty()) return event.alias;
  const std::string_view user = event.user;
  if (user.size() > kAliasPrefix.size() && user.starts_with(kAliasPrefix)) return user.substr(kAliasPrefix.size());
  return user.empty() ? event.item : user;
}

std::string_view type_name(const Event& event) {
  if (event.action == Action::kDescribeUser && event.details && event.details->source != ItemSource::kEvent)
    return kUserRowType;
  for (const auto& [name, action] : kOwnActions) {
    if (action == event.action) return name;
  }
  return event.type;
}

// By hand, like lists: `send` and `generate` write one for each event, and states hold a checksum of these bytes.
std::string encode_event(const Event& event, const InputSettings& settings) {
  const auto reads_as_none = [&settings](const std::string& id) {
    return !id.empty() && std::ranges::find(settings.missing, id) != settings.missing.end();
  };
  const bool is_marked = settings.reshapes_records() || reads_as_none(event.user) || reads_as_none(event.item) ||
                         reads_as_none(event.order) || reads_as_none(event.line) ||
                         (!event.line.empty() && !looks_like_line_id(event.line));
  std::string json(is_marked ? kOwnLayoutMark : "{");
  const auto add = [&json](std::string_view key, std::string_view value) {
    json.append("\"").append(key).append("\":").append(value).append(",");
  };
  if (!event.user.empty()) add("user", json_string(event.user));
  if (!event.item.empty()) add("item", json_string(event.item));
  if (!event.alias.empty()) add("alias", json_string(event.alias));
  if (event.action == Action::kReturn && settings.weighs_returns) {
    add("type", json_string(kPlainReturnType));
  } else if (!type_name(event).empty()) {
    add("type", json_string(type_name(event)));
  }
  if (!event.scenario.empty()) add("scenario", json_string(event.scenario));
  if (!event.order.empty()) add("order", json_string(event.order));
  if (event.quantity > 0) add("quantity", fmt::format("{}", event.quantity));
  if (event.value > 0) add("value", json_of_money(event.value));
  if (event.currency.is_given()) add("currency", json_string(event.currency.name()));
  if (!event.line.empty()) add("line", json_string(event.line));
  if (event.position > 0) add("position", std::to_string(event.position));
  if (event.engagement) add("engagement", fmt::format("{}", *event.engagement));
  if (event.context) add("context", json_of_context(*event.context));
  if (event.rating) add("rating", fmt::format("{}", *event.rating / 100.0));
  if (event.time) add("time", json_string(format_time(*event.time)));
  if (const ItemDetails* details = event.details.get()) {
    if (details->title) add("title", json_string(*details->title));
    if (details->tags) add("tags", json_strings(*details->tags));
    if (details->available) add("available", *details->available ? "true" : "false");
    if (details->embedding) add("embedding", fmt::format("[{}]", fmt::join(*details->embedding, ",")));
    if (!details->attributes.empty() || event.action == Action::kDescribeUser)
      add("attributes", json_of_attributes(*details));
  }
  if (json.back() == ',') json.pop_back();
  return json + '}';
}

std::string encode_event(const Event& event) {
  static const InputSettings kDefaults;
  return encode_event(event, kDefaults);
}

}  // namespace freshet
