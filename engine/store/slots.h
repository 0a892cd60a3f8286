#pragma once

#include <set>
#include <vector>

#include "engine/store/tables.h"

namespace freshet {

// Assigns table tags to things that the settings name, such as scenarios, and stores the assignment. Each name gets one
// of 256 slots, and keeps its tables under that slot's tag.
class Slots {
 public:
  struct Slot {
    TableTag tag;
    bool is_new;
  };

  Slots(Tables& tables, TableTag record, TableTag group);
  // Erases the tables of all other names, none of which may be open. Returns whether there were any such names.
  bool keep_only(const std::set<std::string>& names);
  Slot claim(const std::string& name);

 private:
  Tables& tables_;
  const TableTag group_;
  SingleRecord record_;
  std::vector<std::string> names_;  // Empty for a free slot.
};

}  // namespace freshet
