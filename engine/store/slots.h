#pragma once

#include <set>
#include <vector>

#include "engine/store/tables.h"

namespace freshet {

// Gives each of several named things a tag of its own for its tables, and remembers which. There can be 256.
class Slots {
 public:
  struct Slot {
    TableTag tag;
    bool is_new;
  };

  Slots(Tables& tables, TableTag record, TableTag group);
  // Erases the tables of all other names. None of those may be open. Returns whether there were any.
  bool keep_only(const std::set<std::string>& names);
  Slot claim(const std::string& name);

 private:
  Tables& tables_;
  const TableTag group_;
  SingleRecord record_;
  std::vector<std::string> names_;  // Empty for a free slot.
};

}  // namespace freshet
