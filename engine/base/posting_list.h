#pragma once

#include <boost/container/small_vector.hpp>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

// A sorted set of items. A long list is split into runs, so that a change moves only a few kilobytes.
class PostingList {
 public:
  class Iterator {
   public:
    using value_type = ItemId;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(const PostingList& list) : list_(&list), rest_(list.run(0)) {}

    ItemId operator*() const { return rest_.front(); }
    Iterator& operator++() {
      rest_ = rest_.subspan(1);
      if (rest_.empty() && ++run_ < list_->run_count()) rest_ = list_->run(run_);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return rest_.empty(); }

   private:
    const PostingList* list_ = nullptr;
    std::size_t run_ = 0;
    std::span<const ItemId> rest_;
  };

  void insert(ItemId item);  // The item must not be in the list yet.
  void erase(ItemId item);   // The item must be in the list.

  bool empty() const { return last_.empty(); }
  std::size_t size() const { return last_.size() + (earlier_ ? earlier_->items : 0); }
  Iterator begin() const { return Iterator(*this); }
  std::default_sentinel_t end() const { return {}; }

  // The runs are in ascending order. A run is empty only if the whole list is.
  std::size_t run_count() const { return 1 + (earlier_ ? earlier_->runs.size() : 0); }
  std::span<const ItemId> run(std::size_t at) const {
    const Run& items = at + 1 == run_count() ? last_ : earlier_->runs[at];
    return {items.data(), items.size()};
  }

 private:
  using Run = boost::container::small_vector<ItemId, 2>;
  struct Earlier {
    std::vector<Run> runs;
    std::size_t items = 0;
  };

  std::size_t run_for(ItemId item) const;

  // The last run is held inline, so the many terms that have only one or two items need no allocation.
  Run last_;
  std::unique_ptr<Earlier> earlier_;
};

}  // namespace freshet
