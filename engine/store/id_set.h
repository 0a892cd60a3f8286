#pragma once

#include "engine/store/resident_table.h"

namespace freshet {

// A stored set of ids, which takes one bit of memory for each id up to its greatest member. Any thread may call the
// const methods while the owner thread is not writing.
class IdSet {
 public:
  IdSet(Tables& tables, TableTag tag, bool discard_stored = false);

  std::size_t size() const { return size_; }
  bool contains(Id id) const { return id / kIdsPerBlock < blocks_.size() && (word(id) >> id % 64 & 1) != 0; }
  // Returns the smallest member that is at least `from`, or kNoId.
  Id next(Id from) const;

  void insert(Id id);
  void erase(Id id);
  // Inserts the least id that is not in the set, and returns it.
  Id insert_unused();

 private:
  static constexpr Id kIdsPerBlock = 1024;

  struct Block {
    std::array<std::uint64_t, kIdsPerBlock / 64> words{};

    void write(ByteWriter& out) const { out.put(words); }
    void read(ByteReader& in) { in.get(words); }
    bool empty() const { return words == Block().words; }
    std::size_t heap_size() const { return 0; }
  };

  std::uint64_t word(Id id) const { return blocks_[id / kIdsPerBlock].words[id % kIdsPerBlock / 64]; }
  void flip(Id id) { blocks_.edit(id / kIdsPerBlock).words[id % kIdsPerBlock / 64] ^= std::uint64_t{1} << id % 64; }

  ResidentTable<Block> blocks_;
  std::size_t size_ = 0;
  Id all_used_below_ = 0;
};

}  // namespace freshet
