#include "engine/cells/users.h"

namespace freshet {

void Column::add(UserId user) {
  reserve_one_more(added_);
  added_.push_back(user);
}

void Column::remove(UserId user) {
  removed_.push_back(user);
  if (4 * removed_.size() < added_.size()) return;
  std::vector<UserId> left;
  users(left);
  added_ = std::move(left);
  removed_ = std::vector<UserId>();
}

std::span<const UserId> Column::users(std::vector<UserId>& scratch) const {
  if (removed_.empty()) return added_;
  boost::unordered_flat_map<UserId, std::uint32_t> removals(removed_.size());
  for (UserId user : removed_) ++removals[user];
  scratch.clear();
  for (UserId user : added_) {
    if (const auto found = removals.find(user); found != removals.end() && found->second > 0) {
      --found->second;
    } else {
      scratch.push_back(user);
    }
  }
  return scratch;
}

}  // namespace freshet
