#pragma once

#include "engine/cells/interactions.h"

namespace freshet {

// The task of putting every stored event through the present settings: first the cells, and then the books.
class Rebuild {
 public:
  Rebuild(CellStore& cells, Books& books, Interactions& interactions, Expiry& expiry, ReportProgress progress);

  // As CellStore::Task.
  bool operator()();

 private:
  CellStore& cells_;
  Books& books_;
  Interactions& interactions_;
  Expiry& expiry_;
  ReportProgress progress_;
  UserId users_, next_user_ = 0;
  std::vector<NameDigest> customers_;
  // By name, since no result may depend on the order of digests.
  std::map<std::string, PurchaseChanges> changes_;
};

}  // namespace freshet
