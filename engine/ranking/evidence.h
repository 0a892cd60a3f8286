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
  std::size_t min_support = 1;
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
  // The places of a tally.
  enum Sum : std::uint8_t {
    kSimilarNow,     // Similarity to the user's items, with a short memory,
    kSimilarLately,  // and with a long one.
    kVotes,          // How many of the user's items have it as a neighbour.
    kAfterLast,      // How often it is chosen after the user's last item,
    kAfterRecent,    // after the last few,
    kBeforeRecent,   // and before those.
    kPeers,
    kMentions,
  };
  struct alignas(32) Tally : std::array<float, 8> {};

  explicit Evidence(const RankingSources& sources) : sources_(sources) {}

  void reset(const Subject& subject);
  void add_item_neighbors();
  void add_followers();
  void add_peers(UserId user);

  // The user's newest items that show interest, newest first.
  std::span<const Cell> seeds() const { return seeds_; }
  // The items with a tally that is not 0.
  std::span<const ItemId> mentioned() const { return std::span(mentioned_).first(mentioned_count_); }
  const Tally& tally(ItemId item) const { return tallies_[item]; }
  // Names the seeds that did most for each pick whose reason is kSimilar or kChosenAfter.
  void explain(std::span<Pick> picks);

 private:
  // Calls `sums_of(entry, the tally of item_of(entry))` for each entry. It must add to kMentions.
  template <class Entries, class ItemOf, class SumsOf>
  void add(const Entries& entries, ItemOf item_of, SumsOf sums_of);
  template <class Visit>
  void for_each_neighbor(const Visit& visit) const;
  template <class Visit>
  void for_each_follower(const Visit& visit) const;

  const RankingSources& sources_;
  std::vector<Cell> seeds_;
  std::vector<Tally> tallies_;  // By item.
  std::vector<ItemId> mentioned_;
  std::size_t mentioned_count_ = 0;
  // The followers of each seed that enough users share, one seed after the other, and where each seed's end.
  std::vector<Followers::Entry> followers_;
  std::vector<std::size_t> follower_ends_;
  IdMarks picked_;
  std::vector<std::array<float, 3>> strengths_;
  User peer_;
};

}  // namespace freshet
