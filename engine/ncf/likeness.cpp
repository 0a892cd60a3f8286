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
    const float scale = 1 / length_of(row, size);
    for (std::size_t at = 0; at < size; at += kLanes) {
      lanes(near + at) += near_weight * scale * lanes(row + at);
      lanes(far + at) += far_weight * scale * lanes(row + at);
    }
    near_weight *= 0.6F;
    far_weight *= 0.95F;
  }
  const float near_scale = 1 / length_of(near, size), far_scale = 1 / length_of(far, size);
  // The roots are taken in a loop of their own, eight at a time.
  std::vector<float>& squares = scratch.state_->scores;
  squares.resize(items.size());
  for (std::size_t at = 0; at < items.size(); ++at) {
    const neural::Slot slot = rows.slot_of(items[at]);
    Lanes to_near = {}, to_far = {}, to_itself = {};
    for (std::size_t lane = 0; slot != kNoId && lane < size; lane += kLanes) {
      const Lanes row = lanes(rows.row(slot) + lane);
      to_near += row * lanes(near + lane);
      to_far += row * lanes(far + lane);
      to_itself += row * row;
    }
    now[at] = sum_of(to_near);
    lately[at] = sum_of(to_far);
    squares[at] = sum_of(to_itself);
  }
  for (std::size_t at = 0; at < items.size(); ++at) {
    const float scale = 1 / std::sqrt(squares[at] + 1e-20F);
    now[at] *= near_scale * scale;
    lately[at] *= far_scale * scale;
  }
}

}  // namespace freshet
