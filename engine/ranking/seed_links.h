#pragma once

#include "engine/models/view.h"
#include "engine/ranking/explanation.h"
#include "engine/ranking/item_sums.h"
#include "engine/ranking/satisfaction.h"

namespace freshet {

// Sums for one item over the seeds' neighbour lists.
struct alignas(16) NeighborSums : std::array<float, 4> {
  enum Sum : std::uint8_t {
    kSimilarNow,     // The similarity to the seeds, with fast decay by recency.
    kSimilarLately,  // The same with slow decay.
    kVotes,          // How many seeds have the item as a neighbour.
    kSimilarToPoor,  // The part of kSimilarLately from seeds that disappointed the user.
  };
};

// Sums for one item over the seeds' strongest transitions.
struct alignas(16) FollowerSums : std::array<float, 4> {
  enum Sum : std::uint8_t {
    kAfterRecent,  // How often the item is chosen after the seeds, with decay by recency.
    kAfterPoor,    // The part of kAfterRecent from seeds that disappointed the user.
    kNear,         // The share of each seed's users who chose it close to that seed, with slow decay.
    kLinkUsers,    // The total number of users behind the transitions.
  };
};

// Collects the items that a subject's seeds link to, and sums over those links. A seed is one of the newest items in
// which the subject showed interest. A link is an entry in a seed's neighbour list or transition counts. Each thread
// has its own.
class SeedLinks {
 public:
  struct Reach {
    bool is_deep = false;  // Follow all of a seed's links and not only the strongest. Filtered lists need this.
    bool has_transitions = true;
  };

  explicit SeedLinks(const View& view) : view_(view) {}

  // The seeds come newest first, and must stay valid during the calls that follow.
  void expand(std::span<const Cell> seeds, Reach reach);

  // These return the links that are followed from one seed. The newest seed has age 0.
  std::span<const Neighbor> neighbors_of(std::size_t age) const;
  std::span<const TransitionCounts::Entry> transitions_of(std::size_t age) const;

  // `items` and `all` return the linked items and their sums in the same order.
  std::span<const ItemId> items() const { return sums_.items(); }
  template <class Sums>
  std::span<const Sums> all() const {
    return sums_.all<Sums>();
  }
  // Works for any item of the catalogue. An item without links has sums of 0.
  template <class Sums>
  const Sums& of(ItemId item) const {
    return sums_.of<Sums>(item);
  }
  bool lead_to(ItemId item) const { return sums_.slot_of(item) != 0; }
  // Returns a factor of at most 1 for the item's score. It is lower if the seeds that lead to the item disappointed
  // this user.
  float satisfaction_factor(ItemId item) const;

  // Adds the links through the seeds' neighbour lists.
  void add_to(Explanation& explanation) const {
    explanation.add(Reason::kSimilar, sums_, std::span(similar_).first(similar_count_));
  }

 private:
  void add_neighbors();
  void add_transitions();

  const View& view_;
  std::span<const Cell> seeds_;
  Reach reach_;
  ItemSums<NeighborSums, FollowerSums> sums_;
  std::vector<SeedLink> similar_;
  std::size_t similar_count_ = 0;
};

}  // namespace freshet
