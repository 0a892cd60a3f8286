#pragma once

#include "engine/base/aligned.h"
#include "engine/models/ncf/shape.h"
#include "engine/store/tables.h"

namespace freshet::neural {

// The index of an item's row in ItemRows.
using Slot = std::uint32_t;

// Stores the embeddings of the live items contiguously, so that scanning and random sampling stay fast however many
// items have been removed. Any thread may read while the owner changes nothing.
class ItemRows final : public Table {
 public:
  ItemRows(Tables& tables, const Shape& shape);

  void load();
  void grow(ItemId item_count);

  // Both calls invalidate pointers to rows. `erase` also invalidates slots.
  Slot add(ItemId item, Random& random);
  void erase(ItemId item);

  Slot size() const { return static_cast<Slot>(items_.size()); }
  ItemId item_count() const { return static_cast<ItemId>(slots_.size()); }
  // Returns kNoId for an item without a row.
  Slot slot_of(ItemId item) const { return item < slots_.size() ? slots_[item] : kNoId; }
  ItemId item_in(Slot slot) const { return items_[slot]; }
  // It is safe to read Shape::gradient_size floats from the result.
  const float* row(Slot slot) const { return rows_.data() + slot * stride_; }
  float* edit(Slot slot) {
    if (marks_[slot] == kOwed) keep(slot);
    marks_[slot] = kChanged;
    return rows_.data() + slot * stride_;
  }

  void freeze() override;
  bool flush() override;
  std::size_t resident_bytes() override;

 private:
  enum Mark : std::uint8_t { kStored, kChanged, kOwed };

  void resize(std::size_t size);
  std::string_view stored_form(Slot slot, ByteWriter& out) const;
  [[gnu::noinline]] void keep(Slot slot);

  const Shape& shape_;
  const std::size_t stride_;
  std::vector<Slot> slots_;
  std::vector<ItemId> items_, erased_;
  std::vector<Mark> marks_;
  ItemId next_owed_ = 0;
  AlignedFloats rows_;
};

}  // namespace freshet::neural
