// The weights as plain numbers, for merging them with those of other shards.
#include "engine/ncf/parts.h"

namespace freshet {

std::size_t Ncf::row_size() const { return parts_->model.shape.row_size; }

std::span<const float> Ncf::item_row(ItemId item) const {
  const neural::ItemRows& items = parts_->model.items;
  return {items.row(items.slot_of(item)), row_size()};
}

std::span<float> Ncf::edit_item_row(ItemId item) {
  neural::Model& model = parts_->model;
  return {model.items.edit(knows(item) ? model.items.slot_of(item) : model.items.add(item, model.random)), row_size()};
}

std::span<const float> Ncf::user_row(UserId user) { return parts_->model.users.get(user).values; }

void Ncf::set_user_row(UserId user, std::span<const float> row) {
  parts_->model.users.edit(user).values.assign(row.begin(), row.end());
}

std::span<float> Ncf::shared_weights() { return parts_->model.network.shared_weights(); }

}  // namespace freshet
