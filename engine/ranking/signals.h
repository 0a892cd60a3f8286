#pragma once

#include "engine/models/view.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/item_slots.h"
#include "engine/ranking/likeness.h"
#include "engine/ranking/pick.h"
#include "engine/ranking/rating_sense.h"

namespace freshet {

// Puts the subject's NCF vector into the query; a basket's is made from its seeds. False if there is none.
bool load_taste(const Ncf& ncf, const Subject& subject, std::span<const Cell> seeds, NcfQuery& query);

// How many of an item's neighbours a long history's list draws on. Beside its other sources, the blend
// gains nothing by more.
inline std::size_t neighbors_drawn_on(const RecommendSettings& settings) {
  return settings.model == RecommendModel::kBlend ? std::max<std::size_t>(10, settings.k) : SIZE_MAX;
}

// What a subject's seeds say about other items, summed over the links of the models. Each thread has its own.
class Signals {
 public:
  // The places of the sums.
  enum Sum : std::uint8_t {
    kSimilarNow,     // Similarity to the user's items, with a short memory,
    kSimilarLately,  // and with a long one.
    kVotes,          // How many of the user's items have it as a neighbour.
    kAfterLast,      // How often it is chosen after the user's last item,
    kAfterRecent,    // after the last few,
    kBeforeRecent,   // and before those.
    // The parts of kSimilarLately and kAfterRecent that come from items which disappointed the user.
    kSimilarToPoor,
    kAfterPoor,
    kNextOfLast,           // How often it is chosen at once after the last item,
    kBeforeLast,           // and soon before it;
    kAfterSecond,          // and after the item before that.
    kNear,                 // The share of the seeds' users who chose it close to them, with a long memory.
    kLinks,                // How many of the seeds have it close,
    kLinkUsers,            // for how many users in all,
    kNearUsers,            // and the same by the root of each seed's users.
    kNextRecent,           // How often it is chosen at once after the last few.
    kPeers = kSimilarNow,  // For `user_knn`, which reads no other.
  };
  struct alignas(64) Sums : std::array<float, 16> {};

  explicit Signals(const View& view) : view_(view), likeness_(view) {}

  // With `deep`, it follows all of a seed's links and not only the strongest, as a filter needs.
  void reset(const Subject& subject, bool deep = false);
  Likeness& likeness() { return likeness_; }
  void add_item_neighbors();
  void add_transitions();
  void add_peers(UserId user);

  // The user's newest items that show interest, newest first.
  std::span<const Cell> seeds() const { return seeds_; }
  // The items that those speak of, and in the same order their sums.
  std::span<const ItemId> mentioned() const { return slots_.items(); }
  std::span<const Sums> all_sums() const { return std::span(sums_).subspan(1, slots_.end() - 1); }
  void prefetch_sums(std::span<const ItemId> items) const {
    for (const ItemId item : items) slots_.prefetch(item);
  }
  bool mentions(ItemId item) const { return slots_[item] != 0; }
  const Sums& sums_of(ItemId item) const { return sums_[slots_[item]]; }
  // A factor for the item's score, of at most 1: less if its users rated it poorly, or this user what leads to it.
  float satisfaction(ItemId item, const RatingSense& ratings) const;

  // Names the seeds that did most for each pick whose reason is kSimilar, kChosenAfter or kAlike.
  void explain(std::span<Pick> picks);

 private:
  using Slot = ItemSlots::Slot;
  // One seed's links to other items.
  struct Run {
    Reason reason;
    std::size_t age;
    float weight;
    std::size_t first, end;
  };

  std::span<const Neighbor> neighbors_of(const Cell& seed) const;
  std::span<const TransitionCounts::Entry> transitions_of(std::size_t age) const;
  // Adds a link for each entry, and returns their items' slots.
  template <class Entries, class ItemOf>
  const Slot* link(const Entries& entries, ItemOf item_of);
  // For the last `size` links. Returns where to put their strengths.
  float* note_run(Reason reason, std::size_t age, float weight, std::size_t size);

  const View& view_;
  Likeness likeness_;
  bool is_deep_ = false;

  std::vector<Cell> seeds_;
  ItemSlots slots_;
  std::vector<Sums> sums_ = std::vector<Sums>(1);  // By slot. Those that are not in use are 0.
  std::vector<Run> runs_;
  std::vector<Slot> linked_slots_;
  std::vector<float> link_strengths_;
  std::size_t link_count_ = 0;

  std::vector<std::uint16_t> columns_;
  std::vector<float> strengths_;
  User peer_;
};

}  // namespace freshet
