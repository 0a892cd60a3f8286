#include "engine/ranking/sequence_search.h"

#include <cmath>

namespace freshet {
namespace {

// This many linked items are scored for each one wanted. With a filter the limit is higher, as far as time allows.
constexpr std::size_t kConsideredForEach = 7, kMostWithinAFilter = 2000;
// The second step starts from the best few items, and follows the strongest links of each.
constexpr std::size_t kFollowed = 16, kLinksOfEach = 48;
// This many second-step items are proposed on link strength alone, because the model may hardly know them.
constexpr std::size_t kStrongestSecondSteps = 20;

std::span<const std::uint16_t> without_many_ties(std::span<const std::uint16_t> best, std::size_t wanted) {
  return best.first(std::min(best.size(), 2 * wanted));
}

}  // namespace

bool SequenceSearch::reset(const View& view, const Subject& subject) {
  context_.clear();
  found_.clear();
  if (view.sequence == nullptr) return false;
  second_steps_.reset(view.cells.catalog().size());
  const SequenceScorer& scorer = view.sequence->scorer();
  const Satisfaction ratings(view.cells);
  for (auto cell = subject.recent.rbegin();
       cell != subject.recent.rend() && context_.size() < view.settings.sequence.context; ++cell) {
    // Leave out items that disappointed the user. Their effect on the model's scores could not be discounted
    // afterwards.
    const bool pleased = view.cells.shows_interest(*cell) && ratings.disappointment(*cell) < 1;
    if (pleased && scorer.knows(cell->id)) context_.push_back(cell->id);
  }
  if (context_.empty()) return false;
  scorer.prefetch(context_);
  scorer.make_query(context_, query_);
  return true;
}

void SequenceSearch::search(const View& view, const Eligibility& eligibility, const SeedLinks& links,
                            std::span<const std::uint8_t> allowed) {
  const SequenceSettings& settings = view.settings.sequence;
  const SequenceScorer& scorer = view.sequence->scorer();
  const std::span<const ItemId> linked = links.items();
  const auto* const similar = links.all<NeighborSums>().data();
  const auto* const after = links.all<FollowerSums>().data();
  const std::size_t most =
      eligibility.restriction() != nullptr ? kMostWithinAFilter : kConsideredForEach * settings.candidates;
  considered_.resize(std::min(most, linked.size()));
  std::size_t size = 0;
  for (std::size_t at = 0; at < linked.size() && size < most; ++at) {
    considered_[size] = linked[at];
    size += allowed[at] & static_cast<int>(after[at][FollowerSums::kLinkUsers] + similar[at][NeighborSums::kVotes] > 0);
  }
  considered_.resize(size);
  scores_.clear();
  // If there are few links, a second step finds related items that have no direct link. A history that fills the
  // model's context gains nothing from it.
  if (size < most && context_.size() < settings.context && view.transitions != nullptr) {
    sum_second_steps(view, links, best_considered(scorer, kFollowed));
    consider_second_steps(view, eligibility, links);
  }
  for (const std::size_t at : best_considered(scorer, settings.candidates)) found_.push_back(considered_[at]);
}

std::span<const std::uint16_t> SequenceSearch::best_considered(const SequenceScorer& scorer, std::size_t count) {
  const std::span<const ItemId> unscored = std::span(considered_).subspan(scores_.size());
  scorer.prefetch(unscored);
  scores_.resize(considered_.size());
  float* const fresh = scores_.data() + considered_.size() - unscored.size();
  scorer.score(query_, unscored, fresh, fresh);
  return without_many_ties(
      top_.find(scores_.size(), count, [all = scores_.data()](std::size_t at) { return RoughTop::on_scale(all[at]); }),
      count);
}

void SequenceSearch::sum_second_steps(const View& view, const SeedLinks& links, std::span<const std::uint16_t> from) {
  // Do not continue from an item that is poorly rated, or that only disappointing seeds lead to.
  constexpr float kLeastSatisfaction = 0.5F;
  // The first gives a small weight to an item that is a neighbour of the seeds but has no transitions with them. The
  // second keeps an item with few users from dominating.
  constexpr float kLeastNearness = 0.01F, kPriorStepUsers = 5;
  const TransitionCounts& transitions = *view.transitions;
  const Satisfaction ratings(view.cells);
  const auto links_of = [&](std::size_t at) {
    const std::span<const TransitionCounts::Entry> all = transitions.of(considered_[at]);
    return all.first(std::min(kLinksOfEach, all.size()));
  };
  for (const std::size_t at : from) transitions.prefetch_row(considered_[at]);
  is_considered_.assign(view.cells.catalog().size(), considered_, std::identity{});
  for (const std::size_t at : from) prefetch_all(links_of(at));
  for (const std::size_t at : from) {
    const ItemId item = considered_[at];
    if (ratings.is_known() && ratings.choice_factor(item) * links.satisfaction_factor(item) < kLeastSatisfaction)
      continue;
    const float per_user = std::sqrt(kLeastNearness + links.of<FollowerSums>(item)[FollowerSums::kNear]) /
                           (view.cells.catalog().rough_users(item) + kPriorStepUsers);
    const std::span<const TransitionCounts::Entry> onward = links_of(at);
    const auto* const slots = second_steps_.add(onward, &TransitionCounts::Entry::item);
    auto* const steps = second_steps_.by_slot<SecondStep>();
    for (std::size_t link = 0; link < onward.size(); ++link) {
      steps[slots[link]].users += onward[link].users;
      steps[slots[link]].strength += per_user * static_cast<float>(onward[link].users);
    }
  }
}

// As with direct links, an item counts only if all the paths to it together have `min_support` users.
void SequenceSearch::consider_second_steps(const View& view, const Eligibility& eligibility, const SeedLinks& links) {
  const std::span<const ItemId> reached = second_steps_.items();
  const std::span<const SecondStep> steps = second_steps_.all<SecondStep>();
  allowed_.resize(reached.size());
  eligibility.check_all(reached, allowed_.data());
  std::size_t size = considered_.size();
  considered_.resize(size + reached.size());
  for (std::size_t at = 0; at < reached.size(); ++at) {
    const ItemId item = considered_[size] = reached[at];
    const std::size_t users = steps[at].users + static_cast<std::size_t>(links.lead_to(item));
    allowed_[at] &= static_cast<std::uint8_t>(users >= view.settings.neighbors.min_support);
    size += allowed_[at] & static_cast<int>(!is_considered_.contains(item));
  }
  considered_.resize(size);

  const auto strongest = top_.find(reached.size(), kStrongestSecondSteps, [&](std::size_t at) {
    return steps[at].strength * static_cast<float>(allowed_[at]);
  });
  for (const std::size_t at : without_many_ties(strongest, kStrongestSecondSteps)) found_.push_back(reached[at]);
}

}  // namespace freshet
