#pragma once

#include "engine/cells/cells.h"

namespace freshet {

struct LikelyUser {
  std::string name;
  float score = 0;
};

// The known users who are likeliest to choose one of the items next, and have none of them yet; the best first. A user
// scores by how alike their own items are to these, and how lately they chose them. It reads every user, so it yields
// to the engine as it goes.
std::vector<LikelyUser> find_likely_users(const Cells& cells, std::span<const ItemId> items,
                                          std::span<const std::string> excluded, std::size_t count);

}  // namespace freshet
