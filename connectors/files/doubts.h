#pragma once

#include <optional>
#include <string>

#include "engine/event.h"

namespace freshet {

// An event that is valid as it stands, but whose writer probably meant something else.
struct Doubt {
  std::string message;
  std::string setting;
  std::string value;
};

std::optional<Doubt> doubt_about_ids(const Event& event);
std::optional<Doubt> doubt_about_time(const Event& event);

}  // namespace freshet
