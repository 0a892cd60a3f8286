#pragma once

#include "engine/base/id_marks.h"
#include "engine/models/view.h"
#include "engine/ranking/explanation.h"
#include "engine/ranking/item_sums.h"

namespace freshet {

// Sums for one item over the seeds' transition counts. Sums that are eight apart are made from the same count, which
// lets one vector of counts serve both halves.
struct alignas(64) TransitionSums : std::array<float, 16> {
  enum Sum : std::uint8_t {
    kAfterLast,            // How often the item is chosen after the newest seed.
    kAfterRecent,          // How often it is chosen after the seeds, with decay by recency.
    kBeforeLast,           // How often it is chosen before the newest seed.
    kNextOfLast,           // How often it is the very next choice after the newest seed.
    kNear,                 // The share of each seed's users who chose it close to that seed, with slow decay.
    kLinkUsers,            // The total number of users behind the transitions.
    kLogAfterNow,          // The logarithms of how often it is chosen after each seed, with decay by recency.
    kAfterSecond = 8,      // How often it is chosen after the second newest seed.
    kBeforeRecent = 10,    // How often it is chosen before the seeds, with decay by recency.
    kNextRecent,           // How often it is the very next choice after a seed, with decay by recency.
    kNearUsers,            // Like kNear, but divided by the square root of each seed's users.
    kLinks,                // How many seeds have a transition with it.
    kLogUsersLately = 15,  // The logarithms of how many users chose it close to each seed, with slow decay.
  };
};

// Sums up the transitions from a subject's seeds to given candidates. SeedLinks follows only each seed's strongest
// links, which is enough to find candidates. This class reads all of them, since the weak links tell good candidates
// apart. Each thread has its own.
class CandidateTransitions {
 public:
  explicit CandidateTransitions(const View& view) : view_(view) {}

  // The seeds come newest first. Without the model, all sums are 0.
  void sum(std::span<const Cell> seeds, std::span<const ItemId> candidates);

  const TransitionSums& of(ItemId candidate) const { return sums_.of<TransitionSums>(candidate); }
  void add_to(Explanation& explanation) const {
    explanation.add(Reason::kChosenAfter, sums_, std::span(links_).first(link_count_));
  }

 private:
  void add_seed(const Cell& seed, std::uint16_t age, float now, float lately);

  const View& view_;
  IdMarks is_candidate_;
  ItemSums<TransitionSums> sums_;
  std::vector<SeedLink> links_;
  std::size_t link_count_ = 0;
};

}  // namespace freshet
