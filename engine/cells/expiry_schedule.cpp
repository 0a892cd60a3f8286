#include "engine/cells/expiry_schedule.h"

#include <cassert>

namespace freshet {

ExpirySchedule::ExpirySchedule(Tables& tables, Time window, bool discard_stored)
    : bucket_span_(window / 4096 + 1), heaps_(tables, TableTag::kExpiry) {
  if (discard_stored) {
    heaps_.discard_stored();
    return;
  }
  tables.store().scan(
      std::string(1, static_cast<char>(TableTag::kExpiry)),
      [this](std::string_view key, std::string_view) { buckets_.insert(key_from<std::uint64_t>(key)); });
  find_earliest();
}

std::uint64_t ExpirySchedule::bucket_of(Time time) const {
  return (static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(kNever)) / bucket_span_;
}

void ExpirySchedule::find_earliest() {
  if (!buckets_.empty()) earliest_ = heaps_.get(*buckets_.begin()).values.front().time;
}

void ExpirySchedule::add(const Check& check) {
  earliest_ = buckets_.empty() ? check.time : std::min(earliest_, check.time);
  buckets_.insert(bucket_of(check.time));
  std::vector<Check>& heap = heaps_.edit(bucket_of(check.time)).values;
  reserve_one_more(heap);
  heap.push_back(check);
  std::ranges::push_heap(heap, std::greater{});
}

ExpirySchedule::Check ExpirySchedule::take() {
  assert(!buckets_.empty());
  std::vector<Check>& heap = heaps_.edit(*buckets_.begin()).values;
  std::ranges::pop_heap(heap, std::greater{});
  const Check check = heap.back();
  heap.pop_back();
  if (heap.empty()) {
    heap.shrink_to_fit();
    buckets_.erase(buckets_.begin());
  }
  find_earliest();
  return check;
}

}  // namespace freshet
