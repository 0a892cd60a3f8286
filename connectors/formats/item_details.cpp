#include "connectors/formats/item_details.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/formats/attributes.h"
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

Verdict read_item_tags(const RawEvent& raw, std::string_view separator, Content content,
                       std::vector<std::string>& tags) {
  const RawValue::Kind kind = raw.fields[kTagsField].kind;
  if (kind > RawValue::kList) return misshapen_field(RejectCause::kBadDetails, kTagsField, kind, content);
  for (const RawValue& element : raw.tags) {
    if (element.kind >= RawValue::kList)
      return misshapen_field(RejectCause::kBadDetails, kTagsField, element.kind, content);
    if (Verdict verdict = add_item_tag(element.text, tags)) return verdict;
  }
  for (const RawValue& value : raw.tag_texts) {
    for (const std::string& tag : texts_of_list(value.text).value_or(split_texts(value.text, separator))) {
      if (Verdict verdict = add_item_tag(tag, tags)) return verdict;
    }
  }
  return std::nullopt;
}

}  // namespace

Verdict read_item_details(const RawEvent& raw, std::string_view tag_separator, Content content, ItemDetails& details) {
  for (const Field field : {kTitleField, kAvailableField}) {
    const RawValue::Kind kind = raw.fields[field].kind;
    if (kind >= RawValue::kList) return misshapen_field(RejectCause::kBadDetails, field, kind, content);
  }
  if (const RawValue title = raw.fields[kTitleField]; title.given()) {
    if (title.text.size() > kMaxTitleBytes) {
      return Rejection{RejectCause::kBadDetails, fmt::format("the title is over {} bytes long", kMaxTitleBytes)};
    }
    if (!is_utf8(title.text)) return not_utf8(kTitleField, title.text);
    details.title = title.text;
  }
  if (const RawValue available = raw.fields[kAvailableField]; available.given()) {
    details.available = spelled_availability(available.text);
    if (!details.available) {
      return Rejection{
          RejectCause::kBadDetails,
          fmt::format("available is '{}'; expected true, false, a stock count or a word such as `in stock`",
                      excerpt(available.text))};
    }
  }
  if (const RawValue attributes = raw.fields[kAttributesField]; attributes.given()) {
    if (Verdict verdict = read_event_attributes(attributes, details)) return verdict;
  }
  if (!raw.fields[kTagsField].given()) return std::nullopt;
  return read_item_tags(raw, tag_separator, content, details.tags.emplace());
}

}  // namespace freshet
