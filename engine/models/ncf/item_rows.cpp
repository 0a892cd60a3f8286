#include "engine/models/ncf/item_rows.h"

#include <span>

#include "engine/base/id_marks.h"
#include "engine/base/wide.h"

namespace freshet::neural {

ItemRows::ItemRows(Tables& tables, const Shape& shape)
    : Table(tables, TableTag::kItemEmbeddings), shape_(shape), stride_(whole_wides(shape.row_size)) {}

void ItemRows::load() {
  std::vector<float> stored;
  tables_.store().scan(std::string(1, static_cast<char>(tag_)), [&](std::string_view key, std::string_view value) {
    const auto item = key_from<ItemId>(key);
    ByteReader in(value);
    const auto slot = in.get<Slot>();
    in.get_all(stored);
    if (stored.size() != shape_.row_size) {
      throw FatalError("the state is damaged: an item's embedding has the wrong size. Restore it from a backup");
    }
    grow(item + 1);
    if (slot >= size()) resize(slot + 1);
    slots_[item] = slot;
    items_[slot] = item;
    std::ranges::copy(stored, rows_.data() + slot * stride_);
  });
}

void ItemRows::grow(ItemId item_count) {
  if (item_count > slots_.size()) slots_.resize(item_count, kNoId);
}

void ItemRows::resize(std::size_t size) {
  if (size * stride_ > rows_.capacity()) rows_.reserve((size + size / 4) * stride_);
  rows_.resize(size * stride_);
  items_.resize(size);
  marks_.resize(size);
}

Slot ItemRows::add(ItemId item, Random& random) {
  grow(item + 1);
  const Slot slot = slots_[item] = size();
  resize(slot + 1);
  items_[slot] = item;
  shape_.randomize(edit(slot), random);
  return slot;
}

void ItemRows::erase(ItemId item) {
  const Slot slot = slot_of(item), last = size() - 1;
  if (slot == kNoId) return;
  const float* const moving = edit(last);
  if (slot != last) {
    std::copy_n(moving, stride_, edit(slot));
    items_[slot] = items_[last];
    slots_[items_[slot]] = slot;
  }
  resize(last);
  slots_[item] = kNoId;
  erased_.push_back(item);
}

// The slot is stored too: negatives are sampled by slot, so slots must be the same after a restart.
std::string_view ItemRows::stored_form(Slot slot, ByteWriter& out) const {
  out.clear();
  out.put(slot);
  out.put_all(std::span(row(slot), shape_.row_size));
  return out.bytes();
}

void ItemRows::keep(Slot slot) {
  ByteWriter out;
  tables_.keep(table_key(tag_, items_[slot]), stored_form(slot, out));
}

void ItemRows::freeze() {
  for (Mark& mark : marks_) mark = mark == kChanged ? kOwed : kStored;
  next_owed_ = 0;
  for (const ItemId item : sort_unique(erased_)) {
    if (slots_[item] == kNoId) tables_.keep(table_key(tag_, item), std::nullopt);
  }
  erased_.clear();
}

bool ItemRows::flush() {
  ByteWriter out;
  for (; next_owed_ < slots_.size(); ++next_owed_) {
    const Slot slot = slots_[next_owed_];
    if (slot == kNoId || marks_[slot] != kOwed) continue;
    if (!tables_.step_has_room()) return false;
    tables_.write(table_key(tag_, next_owed_), stored_form(slot, out));
    marks_[slot] = kStored;
  }
  return true;
}

std::size_t ItemRows::resident_bytes() {
  return heap_bytes(slots_) + heap_bytes(items_) + heap_bytes(erased_) + heap_bytes(marks_) + heap_bytes(rows_);
}

}  // namespace freshet::neural
