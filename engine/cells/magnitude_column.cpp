#include "engine/cells/magnitude_column.h"

#include <algorithm>
#include <cmath>

#include "engine/store/bytes.h"

namespace freshet {

void MagnitudeColumn::Block::set(std::uint32_t place, double magnitude) {
  if (dense) {
    size += static_cast<int>(std::isnan((*dense)[place])) - static_cast<int>(std::isnan(magnitude));
    (*dense)[place] = magnitude;
    return;
  }
  auto entry = std::ranges::lower_bound(sparse, place, {}, &Entry::place);
  if (entry != sparse.end() && entry->place == place) entry = sparse.erase(entry);
  if (!std::isnan(magnitude)) sparse.insert(entry, {place, magnitude});
  size = sparse.size();
}

void MagnitudeColumn::Block::spread(Values& values) const {
  values.fill(NAN);
  for (const Entry& entry : sparse) values[entry.place] = entry.magnitude;
}

// Switches between the two layouts. The thresholds differ, so that one item cannot flip a block back and forth.
void MagnitudeColumn::Block::fit() {
  if (!dense && size > kBlock / 4) {
    spread(*(dense = std::make_unique<Values>()));
    sparse = std::vector<Entry>();
  } else if (dense && size < kBlock / 8) {
    for (std::uint32_t place = 0; place < kBlock; ++place) {
      if (!std::isnan((*dense)[place])) sparse.push_back({place, (*dense)[place]});
    }
    dense.reset();
  }
}

std::size_t MagnitudeColumn::Block::bytes() const {
  return size == 0 ? 0 : sizeof(Block) + (dense ? sizeof(Values) : heap_bytes(sparse));
}

void MagnitudeColumn::set(ItemId item, double magnitude) {
  const std::size_t at = item / kBlock;
  if (at >= blocks_.size() || !blocks_[at]) {
    if (std::isnan(magnitude)) return;
    blocks_.resize(std::max(blocks_.size(), at + 1));
    blocks_[at] = std::make_unique<Block>();
  }
  Block& held = *blocks_[at];
  size_ -= held.size;
  bytes_ -= held.bytes();
  held.set(item % kBlock, magnitude);
  held.fit();
  size_ += held.size;
  bytes_ += held.bytes();
  if (held.size == 0) blocks_[at].reset();
}

const MagnitudeColumn::Values* MagnitudeColumn::block(std::size_t block, Values& scratch) const {
  if (block >= blocks_.size() || !blocks_[block]) return nullptr;
  if (blocks_[block]->dense) return blocks_[block]->dense.get();
  blocks_[block]->spread(scratch);
  return &scratch;
}

}  // namespace freshet
