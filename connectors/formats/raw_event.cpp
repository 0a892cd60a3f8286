#include "connectors/formats/raw_event.h"

#include <fmt/format.h>

namespace freshet {

void RawEvent::clear() {
  for (RawValue& field : fields) field = {};
  placeholders = {};
  tags.clear();
  tag_texts.clear();
  discounts.clear();
  context.clear();
  row_id = {};
}

Rejection misshapen_field(RejectCause cause, Field field, RawValue::Kind kind, Content content) {
  const std::string_view name = kFieldNames[field];
  const std::string setting = setting_of(content, field);
  if (kind == RawValue::kConflict)
    return {cause, fmt::format("two keys or columns give different values for the {}; name the right one in {}", name,
                               setting)};
  if (kind == RawValue::kList)
    return {cause, fmt::format("the {} is an array; put [*] or [0] after its path in {}", name, setting)};
  return {cause, fmt::format("the {} is an object; give the path of a value inside it in {}", name, setting)};
}

Rejection not_utf8(Field field, std::string_view text) {
  return {RejectCause::kEncoding,
          fmt::format("the {} '{}' is not UTF-8; save the file as UTF-8, or convert it: iconv -f WINDOWS-1252 -t UTF-8",
                      kFieldNames[field], excerpt(text))};
}

}  // namespace freshet
