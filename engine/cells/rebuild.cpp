#include "engine/cells/rebuild.h"

namespace freshet {

Rebuild::Rebuild(CellStore& cells, Books& books, Interactions& interactions, Expiry& expiry, ReportProgress progress)
    : cells_(cells),
      books_(books),
      interactions_(interactions),
      expiry_(expiry),
      progress_(std::move(progress)),
      users_(cells.begin_rebuild()),
      customers_(books.all_users()) {}

bool Rebuild::operator()() {
  cells_.delta().is_rebuild = true;
  if (next_user_ < users_) {
    if (progress_) progress_("rebuilding from the stored cells", next_user_, users_);
    if (const UserId user = next_user_++; !cells_.user(user).empty()) {
      cells_.rebuild_user(user);
      expiry_.schedule_oldest(user);
    }
  } else if (!customers_.empty()) {
    auto changed = books_.rebuild(customers_.back(), cells_.purchase_kind() != kDeleteKind);
    customers_.pop_back();
    if (!changed.second.revised.empty()) changes_.insert(std::move(changed));
  } else if (!changes_.empty()) {
    const auto changed = changes_.extract(changes_.begin());
    interactions_.sync_purchases(changed.key(), changed.mapped());
  } else {
    expiry_.schedule_all_but_users();
    return false;
  }
  return true;
}

}  // namespace freshet
