#pragma once

#include <optional>
#include <string>

#include "engine/event.h"

namespace freshet {

// An event that is valid as it stands, but whose writer probably meant something else.
struct Misreading {
  std::string message;
  std::string setting;
  std::string value;
};

std::optional<Misreading> misread_ids(const Event& event);
std::optional<Misreading> misread_time(const Event& event);

}  // namespace freshet
