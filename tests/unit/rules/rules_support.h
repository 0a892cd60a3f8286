#pragma once

#include <algorithm>

#include "engine/base/errors.h"
#include "tests/support/test_engine.h"

namespace freshet::testing::rules {

using Ids = std::vector<std::string>;

inline Event described(const std::string& item, const std::map<std::string, std::optional<AttributeValue>>& attributes,
                       const std::string& title = "") {
  const auto details = std::make_shared<ItemDetails>(ItemDetails{.attributes = attributes});
  if (!title.empty()) details->title = title;
  return {.action = Action::kDescribeItem, .item = item, .details = details};
}

inline Ids ids_in(const List& list) {
  Ids ids(list.entries.size());
  std::ranges::transform(list.entries, ids.begin(), [](const ListEntry& entry) { return std::string(entry.id); });
  return ids;
}

inline Ids ids_for(TestEngine& engine, const Request& request) {
  return ids_in(engine->reader().recommend(request).list);
}

// The message with which a request is refused, or nothing.
inline std::string refusal_of(TestEngine& engine, const Request& request) {
  try {
    ids_for(engine, request);
  } catch (const RequestError& error) {
    return error.what();
  }
  return "";
}

}  // namespace freshet::testing::rules
