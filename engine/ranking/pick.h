#pragma once

#include "engine/answers/list.h"

namespace freshet {

// An entry of a list, with internal ids instead of names.
struct Pick {
  ItemId item = 0;
  float score = 0;
  Reason reason = Reason::kNone;
  std::array<ItemId, 3> because = {kNoId, kNoId, kNoId};
  std::uint32_t support = 0;
};

}  // namespace freshet
