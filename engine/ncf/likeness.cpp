#include "engine/ncf/parts.h"

namespace freshet {

void Ncf::likeness(NcfQuery& scratch, std::span<const ItemId> newest_first, std::span<const ItemId> items,
                   std::span<float> now, std::span<float> lately) const {
  const neural::ItemRows& rows = parts_->model.items;
  const std::size_t size = parts_->model.shape.bias_at;
  scratch.state_->probe.assign(2 * size, 0);
  float *const near = scratch.state_->probe.data(), *const far = near + size;
  float near_weight = 1, far_weight = 1;
  for (const ItemId item : newest_first) {
    if (!knows(item)) continue;
    const float* row = rows.row(rows.slot_of(item));
    const float scale = 1 / neural::length_of(row, size);
    for (std::size_t at = 0; at < size; at += neural::kLanes) {
      neural::lanes(near + at) += near_weight * scale * neural::lanes(row + at);
      neural::lanes(far + at) += far_weight * scale * neural::lanes(row + at);
    }
    near_weight *= 0.6F;
    far_weight *= 0.95F;
  }
  const float near_scale = 1 / neural::length_of(near, size), far_scale = 1 / neural::length_of(far, size);
  for (std::size_t at = 0; at < items.size(); ++at) {
    now[at] = lately[at] = 0;
    const neural::Slot slot = rows.slot_of(items[at]);
    if (slot == kNoId) continue;
    const float* row = rows.row(slot);
    const float scale = 1 / neural::length_of(row, size);
    now[at] = neural::dot(near, row, size) * near_scale * scale;
    lately[at] = neural::dot(far, row, size) * far_scale * scale;
  }
}

}  // namespace freshet
