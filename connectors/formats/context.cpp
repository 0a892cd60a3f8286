#include "connectors/formats/context.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/formats/attributes.h"
#include "connectors/formats/input_settings.h"
#include "connectors/formats/json_members.h"
#include "connectors/formats/limits.h"
#include "engine/base/text.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

std::string add_raw_to_context(std::string_view name, RawValue::Kind kind, std::string_view text,
                               AttributeValues& context) {
  if (kind == RawValue::kAbsent || (kind != RawValue::kText && text == "NaN")) return "";
  if (kind >= RawValue::kList) return add_to_context(name, AttributeValue::list({}), context);
  return add_to_context(
      name, kind == RawValue::kText ? AttributeValue::text(std::string(text)) : AttributeValue::spelled(text), context);
}

}  // namespace

ContextSource::ContextSource(std::string_view text) {
  TextCursor cursor{text};
  name = cursor.take_while([](char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; });
  cursor.take_while([](char letter) { return letter == ' '; });
  if (!name.empty() && cursor.take('=')) {
    path = trimmed(cursor.rest);
    return;
  }
  path = text;
  for (const std::string& step : split_path(path)) {
    if (!step.starts_with('[')) name = step;
  }
}

std::string add_to_context(std::string_view name, AttributeValue value, AttributeValues& context) {
  std::string own_name = attribute_name(name);
  if (!is_attribute_name(own_name))
    return fmt::format("a name in the context must have 1 to {} bytes of plain text", kMaxAttributeNameBytes);
  const auto flaw = [name](std::string_view what) { return fmt::format("the context's '{}' {}", excerpt(name), what); };
  if (value.type == AttributeValue::Type::kList) return flaw("is not text, a number or a boolean");
  if (value.texts[0].size() > kMaxContextValueBytes)
    return flaw(fmt::format("is over {} bytes long", kMaxContextValueBytes));
  if (!is_utf8(value.texts[0])) return flaw("is not UTF-8");
  if (!value.texts[0].empty()) context.emplace(std::move(own_name), std::move(value));
  return context.size() > kMostContextNames ? fmt::format("the context has over {} names", kMostContextNames) : "";
}

std::string ContextReader::add(const RawContext& given, AttributeValues& context) const {
  // A cell or a string may hold the object's JSON.
  const auto members = given.value.text.starts_with('{') ? json_members(given.value.text) : std::nullopt;
  if (!members && !is_named_)
    return fmt::format(R"(the context '{}' is not an object, such as {{"country":"DE"}})", excerpt(given.value.text));
  if (!members) return add_raw_to_context(given.name, given.value.kind, given.value.text, context);
  for (const RawMember& member : *members) {
    if (std::string flaw = add_raw_to_context(member.name, member.kind, member.text, context); !flaw.empty())
      return flaw;
  }
  return "";
}

const std::string& ContextReader::read(std::span<const RawContext> values) {
  spelling_.clear();
  // No UTF-8 text holds this byte, so no other values that are right have the same spelling.
  constexpr char kEnd = '\xFF';
  for (const auto& [name, value] : values) {
    spelling_.append(name).append({kEnd, static_cast<char>(value.kind)}).append(value.text).push_back(kEnd);
  }
  if (spelling_ == last_spelling_) return flaw_;
  std::swap(spelling_, last_spelling_);
  AttributeValues context;
  flaw_.clear();
  for (std::size_t at = 0; at < values.size() && flaw_.empty(); ++at) flaw_ = add(values[at], context);
  context_ = flaw_.empty() && !context.empty() ? std::make_shared<const AttributeValues>(std::move(context)) : nullptr;
  return flaw_;
}

}  // namespace freshet
