#include "engine/models/ncf/item_rows.h"

#include <span>

namespace freshet::neural {

ItemRows::ItemRows(Tables& tables, const Shape& shape)
    : Table(tables, TableTag::kItemEmbeddings), shape_(shape), stride_(whole_lanes(shape.row_size)) {}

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
  changed_.resize(size);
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
  if (slot != last) {
    std::copy_n(row(last), stride_, edit(slot));
    items_[slot] = items_[last];
    slots_[items_[slot]] = slot;
  }
  resize(last);
  slots_[item] = kNoId;
  erased_.push_back(item);
}

void ItemRows::flush(Commit& commit) {
  std::vector<ItemId> items = std::move(erased_);
  erased_.clear();
  for (Slot slot = 0; slot < size(); ++slot) {
    if (changed_[slot] != 0) items.push_back(items_[slot]);
    changed_[slot] = 0;
  }
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  ByteWriter out;
  for (const ItemId item : items) {
    if (slots_[item] == kNoId) {
      commit.write(table_key(tag_, item), std::nullopt);
      continue;
    }
    // Negatives are drawn by slot, so the slots must be the same after a restart.
    out.clear();
    out.put(slots_[item]);
    out.put_all(std::span(row(slots_[item]), shape_.row_size));
    commit.write(table_key(tag_, item), out.bytes());
  }
}

std::size_t ItemRows::resident_bytes() {
  return heap_bytes(slots_) + heap_bytes(items_) + heap_bytes(erased_) + heap_bytes(changed_) + heap_bytes(rows_);
}

}  // namespace freshet::neural
