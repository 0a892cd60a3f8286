#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "engine/base/posting_list.h"
#include "engine/base/types.h"
#include "engine/base/vectorised.h"

namespace freshet {

// A set of items as a bitmap, so that whole sets can be combined in microseconds.
class ItemSet {
 public:
  // Empties the set, and makes room for items below `size`.
  void reset(std::size_t size) {
    words_.assign((size + 63) / 64, 0);
    size_ = size;
  }
  bool contains(ItemId item) const { return (words_[item / 64] >> item % 64 & 1) != 0; }
  void insert(ItemId item) { words_[item / 64] |= std::uint64_t{1} << item % 64; }
  // This is faster than `insert`, because each word stays in a register until all of its items are set.
  void insert_sorted(std::span<const ItemId> items) {
    for (auto item = items.begin(); item != items.end();) {
      const std::size_t at = *item / 64;
      std::uint64_t word = words_[at];
      for (; item != items.end() && *item / 64 == at; ++item) word |= std::uint64_t{1} << *item % 64;
      words_[at] = word;
    }
  }
  void insert_sorted(const PostingList& items) {
    for (std::size_t run = 0; run < items.run_count(); ++run) insert_sorted(items.run(run));
  }
  void erase(ItemId item) { words_[item / 64] &= ~(std::uint64_t{1} << item % 64); }
  std::span<std::uint64_t> words() { return words_; }

  void invert() {
    for (std::uint64_t& word : words_) word = ~word;
    if (size_ % 64 != 0) words_.back() &= (std::uint64_t{1} << size_ % 64) - 1;
  }
  void intersect(const ItemSet& other) { std::ranges::transform(words_, other.words_, words_.begin(), std::bit_and{}); }
  void unite(const ItemSet& other) { std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or{}); }

  std::size_t count() const {
    return vectorised([this] {
      std::size_t members = 0;
      for (const std::uint64_t word : words_) members += std::popcount(word);
      return members;
    });
  }

  // Visits the items from the highest id down, for as long as `visit` returns true.
  template <class Visit>
  void visit_while(const Visit& visit) const {
    for (std::size_t at = words_.size(); at-- > 0;) {
      for (std::uint64_t word = words_[at]; word != 0; word ^= std::bit_floor(word)) {
        if (!visit(static_cast<ItemId>(64 * at + std::bit_width(word) - 1))) return;
      }
    }
  }

 private:
  std::vector<std::uint64_t> words_;
  std::size_t size_ = 0;
};

}  // namespace freshet
