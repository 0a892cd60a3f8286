#pragma once

#include "engine/cells/cells.h"

namespace freshet {

struct LikelyUser {
  std::string name;
  float score = 0;
};

// Returns the known users who are most likely to choose one of the items next and have none of them yet, best first. A
// user's score grows with the similarity of their own items to these, and with how recently they chose them. The search
// reads every user, so it yields to the engine as it goes.
std::vector<LikelyUser> find_likely_users(const Cells& cells, std::span<const ItemId> items,
                                          std::span<const std::string> excluded, std::size_t count);

}  // namespace freshet
