#pragma once

#include "engine/models/view.h"
#include "engine/ranking/item_sums.h"
#include "engine/ranking/pick.h"
#include "engine/ranking/satisfaction.h"

namespace freshet {

// What the seeds' lists of neighbours say about an item.
struct alignas(16) NeighborSums : std::array<float, 4> {
  enum Sum : std::uint8_t {
    kSimilarNow,     // Its similarity to the seeds, with a short memory,
    kSimilarLately,  // and with a long one.
    kVotes,          // How many of the seeds have it as a neighbour.
    kSimilarToPoor,  // The part of kSimilarLately that comes from seeds which disappointed the user.
  };
};

// What the counts of items chosen close to the seeds say about an item.
struct alignas(64) TransitionSums : std::array<float, 16> {
  enum Sum : std::uint8_t {
    kAfterLast,     // How often it is chosen after the user's last item,
    kAfterSecond,   // after the item before that,
    kAfterRecent,   // and after the last few.
    kAfterPoor,     // The part of kAfterRecent that comes from seeds which disappointed the user.
    kBeforeLast,    // How often it is chosen before the last item,
    kBeforeRecent,  // and before the last few.
    kNextOfLast,    // How often it is chosen at once after the last item,
    kNextRecent,    // and at once after the last few.
    kNear,          // The share of the seeds' users who chose it close to them, with a long memory.
    kLinks,         // How many of the seeds have it close,
    kLinkUsers,     // for how many users in all,
    kNearUsers,     // and the same by the root of each seed's users.
  };
};

// The items that a subject's seeds link to, with sums over those links. The seeds are the newest items in which the
// subject showed interest. Each thread has its own.
class SeedLinks {
 public:
  struct Reach {
    bool is_deep = false;  // It follows all of a seed's links and not only the strongest, as a filter needs.
    bool has_transitions = true;
  };

  explicit SeedLinks(const View& view) : view_(view) {}

  // The seeds, newest first, must outlast the calls that follow.
  void expand(std::span<const Cell> seeds, Reach reach);

  // The links that it follows from the seed of this age.
  std::span<const Neighbor> neighbors_of(std::size_t age) const;
  std::span<const TransitionCounts::Entry> transitions_of(std::size_t age) const;

  // The items, and in the same order their sums.
  std::span<const ItemId> items() const { return sums_.items(); }
  template <class Sums>
  std::span<const Sums> all() const {
    return sums_.all<Sums>();
  }
  // For any item of the catalogue.
  template <class Sums>
  const Sums& of(ItemId item) const {
    return sums_.of<Sums>(item);
  }
  bool lead_to(ItemId item) const { return sums_.slot_of(item) != 0; }
  void prefetch(std::span<const ItemId> items) const {
    for (const ItemId item : items) sums_.prefetch(item);
  }
  // A factor for the item's score, of at most 1: less if this user was let down by what leads to it.
  float pleasantness(ItemId item) const;

  // Names the seeds that did most for each pick whose reason is kSimilar or kChosenAfter.
  void explain(std::span<Pick> picks);

 private:
  // One seed's links to other items.
  struct Run {
    Reason reason;
    std::size_t age;
    float weight;
    std::size_t first, end;
  };

  void add_neighbors();
  void add_transitions();
  // For the last `size` links. Returns where to put their strengths.
  float* note_run(Reason reason, std::size_t age, float weight, std::size_t size);

  const View& view_;
  std::span<const Cell> seeds_;
  Reach reach_;
  ItemSums<NeighborSums, TransitionSums> sums_;
  std::vector<Run> runs_;
  std::vector<float> link_strengths_;

  std::vector<std::uint16_t> columns_;
  std::vector<float> strengths_;
};

}  // namespace freshet
