#pragma once

#include "engine/cells/interactions.h"

namespace freshet {

// The task that recounts every stored event under the current settings: first the cells, and then the books.
class Rebuild {
 public:
  Rebuild(CellStore& cells, Books& books, Interactions& interactions, Expiry& expiry, ReportProgress progress);

  // Does one step, and returns false once nothing is left: see CellStore::Task.
  bool operator()();

 private:
  CellStore& cells_;
  Books& books_;
  Interactions& interactions_;
  Expiry& expiry_;
  ReportProgress progress_;
  UserId users_, next_user_ = 0;
  std::vector<NameDigest> customers_;
  // Keyed by name, since no result may depend on the order of digests.
  std::map<std::string, PurchaseChanges> changes_;
};

}  // namespace freshet
