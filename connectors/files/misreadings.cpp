#include "connectors/files/misreadings.h"

#include <fmt/format.h>

#include "connectors/formats/event_builder.h"

namespace freshet {

std::optional<Misreading> misread_ids(const Event& event) {
  for (const std::string* id : {&event.user, &event.item}) {
    if (const auto whole = id->ends_with(".0") ? whole_part(*id) : std::nullopt) {
      return Misreading{fmt::format("ids are text, so {} is not {}", *id, *whole), "input.whole_ids", "true"};
    }
  }
  return std::nullopt;
}

std::optional<Misreading> misread_time(const Event& event) {
  const Time seconds = event.time.value_or(0) / kSecond;
  const bool day_number = seconds >= 32'874 && seconds <= 54'789;  // 1990 to 2050.
  const bool date_digits = seconds >= 1990'01'01 && seconds <= 2050'01'01;
  if (!day_number && !date_digits) return std::nullopt;
  return Misreading{fmt::format("the time {} is read as seconds into 1970, but looks like {}", seconds,
                                day_number ? "a spreadsheet's day number" : "a date"),
                    "input.dates", day_number ? "spreadsheet" : "compact"};
}

}  // namespace freshet
