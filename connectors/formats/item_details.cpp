#include "connectors/formats/item_details.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/formats/limits.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

Verdict add_item_tag(std::string_view text, std::vector<std::string>& tags) {
  const std::string_view tag = trimmed(text);
  if (tag.empty() || std::ranges::count(tags, tag) > 0) return std::nullopt;
  if (!is_utf8(tag)) return not_utf8(kTagsField, tag);
  if (tag.size() > kMaxTagBytes || tags.size() == kMaxTags) {
    return Rejection{RejectCause::kBadDetails,
                     fmt::format("an item can have {} tags of {} bytes each, at most", kMaxTags, kMaxTagBytes)};
  }
  tags.emplace_back(tag);
  return std::nullopt;
}

Verdict read_item_tags(const RawEvent& raw, std::vector<std::string>& tags) {
  const RawValue value = raw.fields[kTagsField];
  if (value.kind > RawValue::kList) return misshapen_field(RejectCause::kBadDetails, kTagsField, value.kind);
  for (const RawValue& element : raw.tags) {
    if (element.kind >= RawValue::kList) return misshapen_field(RejectCause::kBadDetails, kTagsField, element.kind);
    if (Verdict verdict = add_item_tag(element.text, tags)) return verdict;
  }
  for (std::string_view rest = value.text; !rest.empty();) {
    const std::string_view tag = rest.substr(0, rest.find('|'));
    if (Verdict verdict = add_item_tag(tag, tags)) return verdict;
    rest.remove_prefix(std::min(tag.size() + 1, rest.size()));
  }
  return std::nullopt;
}

std::optional<bool> parse_availability(std::string_view text) {
  const std::string word = lowercase(trimmed(text));
  if (word == "true" || word == "t" || word == "yes" || word == "y" || word == "1" || word == "1.0") return true;
  if (word == "false" || word == "f" || word == "no" || word == "n" || word == "0" || word == "0.0") return false;
  return std::nullopt;
}

}  // namespace

Rejection misshapen_field(RejectCause cause, Field field, RawValue::Kind kind) {
  const std::string_view name = kFieldNames[field];
  if (kind == RawValue::kConflict) {
    return {cause, fmt::format("two keys give different values for the {0}; name the right one in input.{0}", name)};
  }
  if (kind == RawValue::kList) {
    return {cause, fmt::format("the {0} is an array; put [*] or [0] after its path in input.{0}", name)};
  }
  return {cause, fmt::format("the {0} is an object; give the path of a value inside it in input.{0}", name)};
}

Rejection not_utf8(Field field, std::string_view text) {
  return {RejectCause::kEncoding,
          fmt::format("the {} '{}' is not UTF-8; save the file as UTF-8, or convert it: iconv -f WINDOWS-1252 -t UTF-8",
                      kFieldNames[field], excerpt(text))};
}

Verdict read_item_details(const RawEvent& raw, ItemDetails& details) {
  for (const Field field : {kTitleField, kAvailableField}) {
    const RawValue::Kind kind = raw.fields[field].kind;
    if (kind >= RawValue::kList) return misshapen_field(RejectCause::kBadDetails, field, kind);
  }
  if (const RawValue title = raw.fields[kTitleField]; title.given()) {
    if (title.text.size() > kMaxTitleBytes) {
      return Rejection{RejectCause::kBadDetails, fmt::format("the title is over {} bytes long", kMaxTitleBytes)};
    }
    if (!is_utf8(title.text)) return not_utf8(kTitleField, title.text);
    details.title = title.text;
  }
  if (const RawValue available = raw.fields[kAvailableField]; available.given()) {
    details.available = parse_availability(available.text);
    if (!details.available) {
      return Rejection{RejectCause::kBadDetails,
                       fmt::format("available is '{}'; expected true or false", excerpt(available.text))};
    }
  }
  return raw.fields[kTagsField].given() ? read_item_tags(raw, details.tags.emplace()) : std::nullopt;
}

}  // namespace freshet
