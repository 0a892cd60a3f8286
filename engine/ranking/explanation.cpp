#include "engine/ranking/explanation.h"

#include "engine/base/lanes.h"
#include "engine/cells/delta.h"

namespace freshet {

void Explanation::reset(std::span<const Cell> seeds, std::span<Pick> picks) {
  seeds_ = seeds;
  picks_ = picks;
  width_ = whole_lanes(picks.size() + 1);
  strengths_.assign(seeds.size() * width_, 0);
}

void Explanation::finish() {
  // The lowest bits of each strength are replaced with its seed's age, encoded so that the newer seed wins a tie.
  constexpr std::int32_t kAgeBits = 15;
  static_assert(kSeeds <= kAgeBits);
  std::array<ItemId, kAgeBits + 1> by_age;
  by_age.fill(kNoId);
  std::ranges::transform(seeds_, by_age.begin(), &Cell::id);
  using Keys [[gnu::vector_size(sizeof(Lanes))]] = std::int32_t;
  vectorised([&] {
    for (std::size_t first = 0; first < picks_.size(); first += kLanes) {
      Keys best[std::tuple_size_v<decltype(Pick::because)>] = {};
      for (std::size_t age = 0; age < seeds_.size(); ++age) {
        Keys key = reinterpret_cast<Keys>(lanes(&strengths_[age * width_ + first]));
        key = key > 0 ? (key | kAgeBits) - static_cast<int>(age) : 0;
        for (Keys& held : best) {
          const Keys greater = key > held ? key : held;
          key = key > held ? held : key;
          held = greater;
        }
      }
      for (std::size_t lane = 0; lane < std::min(kLanes, picks_.size() - first); ++lane) {
        for (std::size_t rank = 0; rank < std::size(best) && best[rank][lane] != 0; ++rank)
          picks_[first + lane].because[rank] = by_age[~best[rank][lane] & kAgeBits];
      }
    }
  });
}

}  // namespace freshet
