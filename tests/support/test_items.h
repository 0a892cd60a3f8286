#pragma once

#include <algorithm>

#include "tests/support/test_engine.h"

namespace freshet::testing {

inline Event item_event(const std::string& item, ItemDetails details, std::optional<Time> time = std::nullopt) {
  return {.action = Action::kDescribeItem,
          .item = item,
          .time = time,
          .details = std::make_shared<ItemDetails>(std::move(details))};
}

inline std::vector<std::string> answered_ids(TestEngine& engine, const Request& request) {
  const List list = engine->reader().recommend(request).list;
  std::vector<std::string> ids(list.entries.size());
  std::ranges::transform(list.entries, ids.begin(), [](const ListEntry& entry) { return std::string(entry.id); });
  return ids;
}

}  // namespace freshet::testing
