#include "engine/ranking/global_rankings.h"

#include <cfloat>
#include <cmath>

#include "engine/base/interruption.h"
#include "engine/ranking/flood_guard.h"
#include "engine/ranking/satisfaction.h"

namespace freshet {
namespace {

// Keeps the best `count` of the entries that it is offered, ordered by score and then by name.
class BestByName {
 public:
  using Entry = DecayedCounts::Entry;

  BestByName(const Catalog& catalog, std::size_t count) : catalog_(catalog), count_(count) {}
  bool has_no_room_for(double score) const { return best_.size() == count_ && score < best_.back().score; }
  void offer(const Entry& entry) {
    if (has_no_room_for(entry.score)) return;
    const auto leads = [this](const Entry& left, const Entry& right) {
      return left.score != right.score ? left.score > right.score : catalog_.name(left.id) < catalog_.name(right.id);
    };
    best_.insert(std::ranges::upper_bound(best_, entry, leads), entry);
    if (best_.size() > count_) best_.pop_back();
  }
  std::span<const Entry> entries() const { return best_; }

  template <class ScoreOf>
  std::vector<Pick> picks(Reason reason, const ScoreOf& score_of) const {
    std::vector<Pick> all(best_.size());
    std::ranges::transform(best_, all.begin(), [&](const Entry& entry) {
      return Pick{entry.id, static_cast<float>(score_of(entry.score)), reason};
    });
    return all;
  }

 private:
  const Catalog& catalog_;
  const std::size_t count_;
  std::vector<Entry> best_;
};

}  // namespace

std::vector<Pick> GlobalRankings::trending(const DecayedCounts& counts, std::size_t count,
                                           std::size_t most_scanned) const {
  using Entry = DecayedCounts::Entry;
  const std::size_t which = view_.trending.best_count();
  const Satisfaction ratings(view_.cells);
  const FloodGuard guard(view_.trending);
  const bool is_of_everyone = &counts == &view_.trending.everyone();
  const double headroom = std::log2(boosts_.greatest_factor());
  BestByName best(view_.cells.catalog(), count);
  const auto offer = [&](const Entry& entry) {
    Interruption::poll();
    if (best.has_no_room_for(entry.score + headroom)) return false;
    if (eligibility_.allows(entry.id))
      best.offer({entry.id, entry.score + std::log2(boosts_.boosted(
                                              entry.id, ratings.choice_factor(entry.id) *
                                                            (is_of_everyone ? guard.trusted_share(entry.id) : 1)))});
    return true;
  };
  const std::span<const Entry> leaders = counts.leaders(which);
  if (std::ranges::all_of(leaders, offer) && leaders.size() == DecayedCounts::kSureLeaders &&
      (best.entries().size() < count ||
       counts.leads({leaders.back().id, leaders.back().score + headroom}, best.entries().back()))) {
    eligibility_.scan([&](ItemId item) {
      if (const Entry entry{item, counts.score(item, which)}; entry.score > 0 && counts.leads(leaders.back(), entry))
        offer(entry);
      return --most_scanned > 0;
    });
  }
  return best.picks(Reason::kTrending,
                    [&](double score) { return std::clamp<double>(counts.votes_of(score, which), FLT_MIN, FLT_MAX); });
}

std::vector<Pick> GlobalRankings::popular(const PopularityCounts& popularity, std::size_t count) const {
  BestByName best(view_.cells.catalog(), count);
  const auto offer = [&](ItemId item) {
    if (popularity.users_of(item) > 0 && eligibility_.allows(item))
      best.offer({item, boosts_.boosted(item, static_cast<float>(popularity.users_of(item)))});
    return true;
  };
  // A step through the ranking costs about ten steps through a filter's set, so switch to the set once that is cheaper.
  const ItemSet* const within = eligibility_.restriction();
  std::size_t steps = within == nullptr ? SIZE_MAX : within->count() / 10;
  for (const PopularityCounts::Entry& entry : popularity.ranking()) {
    if (best.has_no_room_for(static_cast<float>(entry.users) * boosts_.greatest_factor()) ||
        (boosts_.empty() && best.entries().size() == count))
      break;
    if (steps-- == 0) {
      eligibility_.scan([&](ItemId item) {
        return popularity.ranking().key_comp()({item, popularity.users_of(item)}, entry) || offer(item);
      });
      break;
    }
    offer(entry.item);
  }
  return best.picks(Reason::kPopular, std::identity{});
}

std::vector<Pick> GlobalRankings::unchosen(std::size_t count) const {
  std::vector<Pick> best;
  const Catalog& catalog = view_.cells.catalog();
  if (catalog.size() == catalog.live_items()) return best;
  eligibility_.scan([&](ItemId item) {
    if (!eligibility_.allows(item) || catalog.totals(item).users > 0) return true;
    const float boost = boosts_.boosted(item, 1);
    best.insert(std::ranges::upper_bound(best, boost, std::greater{}, &Pick::score), {item, boost, Reason::kNew});
    if (best.size() > count) best.pop_back();
    return best.size() < count || best.back().score < boosts_.greatest_factor();
  });
  return best;
}

}  // namespace freshet
