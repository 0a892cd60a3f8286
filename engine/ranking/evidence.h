#pragma once

#include "engine/ncf/ncf.h"
#include "engine/neighbors/neighbors.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/followers.h"
#include "engine/ranking/trending.h"

namespace freshet {

// The models that recommendations draw on. Those that are off are null.
struct RankingSources {
  const Interactions* cells = nullptr;
  const Neighbors* item_neighbors = nullptr;
  const Neighbors* user_neighbors = nullptr;
  const Followers* followers = nullptr;
  const Trending* trending = nullptr;
  Ncf* ncf = nullptr;
};

struct Pick {
  ItemId item = 0;
  float score = 0;
  Reason reason = Reason::kNone;
  std::array<ItemId, 3> because = {kNoId, kNoId, kNoId};
};

// Puts the subject's NCF vector into the query; a basket's is made from its seeds. False if there is none.
bool load_taste(const Ncf& ncf, const Subject& subject, std::span<const Cell> seeds, NcfQuery& query);

// What a user's recent items say about other items. Each thread has its own.
class Evidence {
 public:
  struct Tally {
    ItemId item = 0;
    // Similarity to the user's items, with a short and a long memory.
    float similar_now = 0, similar_lately = 0;
    // How often the item is chosen after the user's last item, and after the last few.
    float after_last = 0, after_recent = 0;
    float peers = 0;
    std::uint32_t votes = 0;  // How many of the user's items have it as a neighbour.
    std::uint32_t listed = 0;
  };

  explicit Evidence(const RankingSources& sources) : sources_(sources) {}

  void reset(const Subject& subject);
  void add_item_neighbors();
  void add_followers();
  void add_peers(UserId user);

  // The user's newest items that show interest, newest first.
  std::span<const Cell> seeds() const { return seeds_; }
  std::span<Tally> tallies() { return std::span(tallies_).first(tally_count_); }
  // References last until `reset`, or the next call that adds an item.
  Tally& tally(ItemId item);
  // Names the seeds that did most for each pick whose reason is kSimilar or kChosenAfter.
  void explain(std::span<Pick> picks);

 private:
  static constexpr std::uint32_t kNoPlace = UINT32_MAX;

  void make_room(std::size_t more);
  Tally& tally_in_room(ItemId item);
  template <class Visit>
  void for_each_neighbor(const Visit& visit) const;
  template <class Visit>
  void for_each_follower(const Visit& visit) const;

  const RankingSources& sources_;
  std::vector<Cell> seeds_;
  std::vector<Tally> tallies_;
  std::size_t tally_count_ = 0;
  std::vector<std::uint32_t> place_of_;
  std::vector<std::array<float, 3>> strengths_;
  User peer_;
};

}  // namespace freshet
