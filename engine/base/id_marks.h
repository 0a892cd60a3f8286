#pragma once

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

// Sorts by a key that is cheap to compare. The sort is branchless, and takes half the time of std::sort.
template <class Value, class Key>
void sort_by(std::vector<Value>& values, const Key& key) {
  boost::sort::pdqsort_branchless(values.begin(), values.end(),
                                  [&key](const Value& left, const Value& right) { return key(left) < key(right); });
}

// Packs three numbers into one key for `sort_by`, which then orders by `first`, `second` and `third`.
inline __int128 sort_key(Id first, Id second, std::uint32_t third) {
  return static_cast<__int128>(std::uint64_t{first} << 32 | second) << 32 | third;
}

template <class Value>
std::vector<Value>& sort_unique(std::vector<Value>& ids) {
  boost::sort::pdqsort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

// A set of ids that can be cleared in time proportional to its members. It uses one bit for each id, so it stays in the
// CPU cache.
class IdMarks {
 public:
  // Empties the set, and makes room for ids below `size`.
  void reset(std::size_t size) {
    if (words_.size() < 4 * inserted_.size()) {
      std::ranges::fill(words_, 0);
    } else {
      for (const Id id : inserted_) words_[id / 64] = 0;
    }
    inserted_.clear();
    if (words_.size() <= size / 64) words_.resize(size / 64 + size / 512 + 1);
  }
  bool contains(Id id) const { return (words_[id / 64] >> id % 64 & 1) != 0; }
  // A faster way to call `reset` and then `insert` for each value.
  template <class Values, class IdOf>
  void assign(std::size_t size, const Values& values, IdOf id_of) {
    reset(size);
    inserted_.resize(std::size(values));
    std::ranges::transform(values, inserted_.begin(), id_of);
    std::uint64_t* const words = words_.data();
    for (const Id id : inserted_) words[id / 64] |= std::uint64_t{1} << id % 64;
  }

  // Returns false if the id was already in the set.
  bool insert(Id id) {
    const bool added = !contains(id);
    words_[id / 64] |= std::uint64_t{1} << id % 64;
    inserted_.push_back(id);
    return added;
  }

 private:
  std::vector<std::uint64_t> words_;
  std::vector<Id> inserted_;
};

}  // namespace freshet
