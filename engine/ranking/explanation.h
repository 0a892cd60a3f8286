#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/cells/cell.h"
#include "engine/ranking/pick.h"

namespace freshet {

// How much one seed adds to the sum of one item. The item is given by its slot in an ItemSums.
struct SeedLink {
  std::uint16_t slot;
  std::uint16_t age;  // The newest seed has age 0.
  float strength;
};

// Finds the seeds that contributed most to each pick. Each thread has its own.
class Explanation {
 public:
  void reset(std::span<const Cell> seeds, std::span<Pick> picks);
  // Counts these links for the picks that have this reason. `sums` is the ItemSums whose slots the links name.
  void add(Reason reason, const auto& sums, std::span<const SeedLink> links) {
    if (std::ranges::count(picks_, reason, &Pick::reason) == 0) return;
    // To avoid a branch, links to other items are written to a spare column.
    columns_.assign(sums.end(), static_cast<std::uint16_t>(picks_.size()));
    for (std::size_t at = 0; at < picks_.size(); ++at) {
      if (picks_[at].reason == reason) columns_[sums.slot_of(picks_[at].item)] = static_cast<std::uint16_t>(at);
    }
    for (const SeedLink link : links) strengths_[link.age * width_ + columns_[link.slot]] = link.strength;
  }
  // Fills in `because` for the picks that any link leads to.
  void finish();

 private:
  std::span<const Cell> seeds_;
  std::span<Pick> picks_;
  std::size_t width_ = 0;
  std::vector<std::uint16_t> columns_;  // By slot.
  std::vector<float> strengths_;        // A row for each seed, and a column for each pick.
};

}  // namespace freshet
