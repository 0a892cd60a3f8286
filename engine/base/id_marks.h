#pragma once

#include <algorithm>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

inline std::vector<Id>& sort_unique(std::vector<Id>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

// A set of ids that is emptied in constant time.
class IdMarks {
 public:
  // Empties the set, and makes room for ids below `size`.
  void reset(std::size_t size) {
    if (stamps_.size() < size) stamps_.resize(size + size / 8);
    if (++current_ != 0) return;
    std::ranges::fill(stamps_, 0);
    current_ = 1;
  }
  bool contains(Id id) const { return stamps_[id] == current_; }
  // False if it was there already.
  bool insert(Id id) {
    const bool added = !contains(id);
    stamps_[id] = current_;
    return added;
  }

 private:
  std::vector<std::uint16_t> stamps_;
  std::uint16_t current_ = 0;
};

}  // namespace freshet
