#pragma once

#include <fmt/format.h>

#include "tests/unit/input/input_support.h"

namespace freshet::testing {

inline std::vector<Event> events_in(const std::string& content, const SettingValues& values = {}) {
  const Settings settings = Settings::from(values);
  EventFile file({"log", content}, settings.input, settings.engine.types, Content::kEvents);
  std::vector<Event> events;
  for (Row row; file.next(kInputNow, events, row);) EXPECT_FALSE(row.rejection) << row.rejection->message;
  return events;
}

// Such as "kim tea purchase ~cookie #order line:2 x2 $5 EUR in:home".
inline std::string shop_brief(Event event) {
  event.time.reset();
  std::string line = brief(event);
  if (!event.alias.empty()) line.append(" ~").append(event.alias);
  if (!event.order.empty()) line.append(" #").append(event.order);
  if (!event.line.empty()) line.append(" line:").append(event.line);
  if (event.quantity > 0) line += fmt::format(" x{}", event.quantity);
  if (event.value > 0) line += fmt::format(" ${}", static_cast<double>(event.value) / kMoneyUnit);
  if (event.currency.is_given()) line.append(" ").append(event.currency.name());
  if (!event.scenario.empty()) line.append(" in:").append(event.scenario);
  return line;
}

inline std::vector<std::string> shop_log(const std::string& content, const SettingValues& values = {}) {
  std::vector<std::string> lines;
  for (const Event& event : events_in(content, values)) lines.push_back(shop_brief(event));
  return lines;
}

}  // namespace freshet::testing
