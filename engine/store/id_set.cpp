#include "engine/store/id_set.h"

#include <bit>

namespace freshet {

IdSet::IdSet(Tables& tables, TableTag tag, bool discard_stored) : blocks_(tables, tag) {
  blocks_.open(discard_stored);
  for (Id block = 0; block < blocks_.size(); ++block) {
    for (const std::uint64_t bits : blocks_[block].words) size_ += std::popcount(bits);
  }
}

Id IdSet::next(Id from) const {
  for (std::uint64_t id = from; size_ > 0 && id / kIdsPerBlock < blocks_.size(); id = (id / 64 + 1) * 64) {
    if (const std::uint64_t bits = word(id) >> id % 64; bits != 0) return static_cast<Id>(id + std::countr_zero(bits));
  }
  return kNoId;
}

void IdSet::insert(Id id) {
  if (contains(id)) return;
  blocks_.grow(id / kIdsPerBlock + 1);
  flip(id);
  ++size_;
}

void IdSet::erase(Id id) {
  if (!contains(id)) return;
  flip(id);
  --size_;
  all_used_below_ = std::min(all_used_below_, id);
}

Id IdSet::insert_unused() {
  Id& id = all_used_below_;
  while (contains(id)) id += std::countr_one(word(id) >> id % 64);
  insert(id);
  return id;
}

}  // namespace freshet
