#pragma once

#include <set>

#include "engine/base/check.h"
#include "engine/store/cached_table.h"

namespace freshet {

// A stored priority queue, split into buckets by time. An entry must have a `time`, and must sort by it first.
template <Plain Entry>
class TimeQueue {
 public:
  // `bucket_span` must stay the same for as long as there are stored entries.
  TimeQueue(Tables& tables, TableTag tag, Time bucket_span, bool discard_stored)
      : bucket_span_(bucket_span), heaps_(tables, tag) {
    if (discard_stored) {
      heaps_.discard_stored();
      return;
    }
    tables.store().scan(prefix_of(tag), [this](std::string_view key, std::string_view) {
      buckets_.insert(key_from<std::uint64_t>(key));
    });
    find_earliest();
  }

  void add(const Entry& entry) {
    earliest_ = buckets_.empty() ? entry.time : std::min(earliest_, entry.time);
    buckets_.insert(bucket_of(entry.time));
    std::vector<Entry>& heap = heaps_.edit(bucket_of(entry.time)).values;
    reserve_one_more(heap);
    heap.push_back(entry);
    std::ranges::push_heap(heap, std::greater{});
  }

  bool has_any_before(Time horizon) const { return !buckets_.empty() && earliest_ < horizon; }

  // Removes and returns the earliest entry. The queue must not be empty.
  Entry take() {
    FRESHET_CHECK(!buckets_.empty());
    std::vector<Entry>& heap = heaps_.edit(*buckets_.begin()).values;
    std::ranges::pop_heap(heap, std::greater{});
    const Entry entry = heap.back();
    heap.pop_back();
    if (heap.empty()) {
      heap.shrink_to_fit();
      buckets_.erase(buckets_.begin());
    }
    find_earliest();
    return entry;
  }

 private:
  std::uint64_t bucket_of(Time time) const {
    return (static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(kNever)) / bucket_span_;
  }
  void find_earliest() {
    if (!buckets_.empty()) earliest_ = heaps_.get(*buckets_.begin()).values.front().time;
  }

  std::uint64_t bucket_span_;
  CachedTable<std::uint64_t, VectorRecord<Entry>> heaps_;
  std::set<std::uint64_t> buckets_;  // The buckets that are not empty.
  Time earliest_ = 0;
};

}  // namespace freshet
