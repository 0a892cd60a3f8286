#pragma once

#include <boost/align/aligned_allocator.hpp>

#include "engine/models/ncf/shape.h"
#include "engine/store/tables.h"

namespace freshet::neural {

using AlignedFloats = std::vector<float, boost::alignment::aligned_allocator<float, 64>>;

// A row's place among those of the live items.
using Slot = std::uint32_t;

// The rows of the live items, side by side in memory, so that they can be scanned and drawn at random however many
// items have died. Any thread may read while the owner changes nothing.
class ItemRows final : public Table {
 public:
  ItemRows(Tables& tables, const Shape& shape);

  void load();
  void grow(ItemId item_count);

  // Pointers to rows end at these two; slots end at `erase`.
  Slot add(ItemId item, Random& random);
  void erase(ItemId item);

  Slot size() const { return static_cast<Slot>(items_.size()); }
  ItemId item_count() const { return static_cast<ItemId>(slots_.size()); }
  // kNoId for an item without a row.
  Slot slot_of(ItemId item) const { return item < slots_.size() ? slots_[item] : kNoId; }
  ItemId item_in(Slot slot) const { return items_[slot]; }
  // At least Shape::gradient_size numbers can be read.
  const float* row(Slot slot) const { return rows_.data() + slot * stride_; }
  float* edit(Slot slot) {
    changed_[slot] = 1;
    return rows_.data() + slot * stride_;
  }

  void flush(Commit& commit) override;
  std::size_t resident_bytes() override;

 private:
  void resize(std::size_t size);

  const Shape& shape_;
  const std::size_t stride_;
  std::vector<Slot> slots_;
  std::vector<ItemId> items_, erased_;
  std::vector<std::uint8_t> changed_;
  AlignedFloats rows_;
};

}  // namespace freshet::neural
