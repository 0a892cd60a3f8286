#include "engine/ranking/sources/sequence_source.h"

namespace freshet {

SequenceSource::SequenceSource(FeatureSchema& schema)
    : shortfall_(schema.add("sequence_shortfall")),
      share_(schema.add("sequence_share")),
      fit_(schema.add("sequence_fit")),
      like_last_(schema.add("sequence_like_last")),
      best_(schema.add("sequence_best")),
      second_step_(schema.add("second_step")),
      both_steps_(schema.add("both_steps")) {}

std::span<const std::uint16_t> SequenceSource::best_considered(const SequenceScorer& scorer, std::size_t count) {
  const std::span<const ItemId> unscored = std::span(items_).subspan(scores_.size());
  scorer.prefetch(unscored);
  scores_.resize(items_.size());
  float* const fresh = scores_.data() + items_.size() - unscored.size();
  scorer.score(query_, unscored, fresh, fresh);
  const std::span<const std::uint16_t> best =
      top_.find(scores_.size(), count, [all = scores_.data()](std::size_t at) { return RoughTop::on_scale(all[at]); });
  return best.first(std::min(best.size(), 2 * count));
}

// As for the seeds' own links, an item counts once enough users stand behind all that lead to it.
void SequenceSource::follow_links(const ListRequest& request, Candidates& candidates,
                                  std::span<const std::uint16_t> from) {
  constexpr std::size_t kLinksOfEach = 48, kStrongest = 20;
  const TransitionCounts& transitions = *request.view.transitions;
  const std::size_t catalog_size = request.view.cells.catalog().size();
  const RatingSense ratings(request.view.cells);
  const auto links_of = [&](std::size_t at) {
    return transitions.of(items_[at]).first(std::min(kLinksOfEach, transitions.of(items_[at]).size()));
  };
  for (const std::size_t at : from) transitions.prefetch_row(items_[at]);
  considered_.assign(catalog_size, items_, std::identity{});
  for (const std::size_t at : from) prefetch_all(links_of(at));
  std::array<ItemSlots::Slot, kLinksOfEach> slots;
  second_steps_.assign(from.size() * kLinksOfEach + 1, {});
  for (const std::size_t at : from) {
    // What only poorly rated items lead to leads no further.
    if (ratings.has_ratings() && request.signals.satisfaction(items_[at], ratings) < 0.5F) continue;
    const float per_user = std::sqrt(0.01F + request.signals.sums_of(items_[at])[Signals::kNear]) /
                           (request.view.cells.catalog().rough_users(items_[at]) + 5);
    const std::span<const TransitionCounts::Entry> links = links_of(at);
    linked_.number(links, &TransitionCounts::Entry::item, slots.data());
    for (std::size_t link = 0; link < links.size(); ++link) {
      SecondStep& step = second_steps_[slots[link]];
      step.users += links[link].users;
      step.strength += per_user * static_cast<float>(links[link].users);
    }
  }
  const std::span<const ItemId> linked = linked_.items();
  allowed_.resize(linked.size());
  request.eligibility.judge(linked, allowed_.data());
  std::size_t size = items_.size();
  items_.insert(items_.end(), linked.begin(), linked.end());
  for (std::size_t at = 0; at < linked.size(); ++at) {
    const ItemId item = items_[size] = linked[at];
    const std::size_t users = second_steps_[at + 1].users + static_cast<std::size_t>(request.signals.mentions(item));
    allowed_[at] &= static_cast<std::uint8_t>(users >= request.view.settings.neighbors.min_support);
    size += allowed_[at] & static_cast<int>(!considered_.contains(item));
  }
  items_.resize(size);

  const auto strongest = top_.find(linked.size(), kStrongest, [this](std::size_t at) {
    return second_steps_[at + 1].strength * static_cast<float>(allowed_[at]);
  });
  for (const std::size_t at : strongest.first(std::min(strongest.size(), 2 * kStrongest)))
    candidates.propose({&linked[at], 1}, Reason::kTaste);
}

void SequenceSource::propose(const ListRequest& request, Candidates& candidates) {
  constexpr std::size_t kConsideredForEach = 7, kMostWithinAFilter = 2000, kFollowed = 16, kLongHistory = 32;
  const SequenceSettings& settings = request.view.settings.sequence;
  context_.clear();
  linked_.reset(request.view.cells.catalog().size());
  if (request.view.sequence == nullptr) return;
  const SequenceScorer& scorer = request.view.sequence->scorer();
  const std::span<const Cell> recent = request.subject.recent;
  const RatingSense ratings(request.view.cells);
  for (auto cell = recent.rbegin(); cell != recent.rend() && context_.size() < settings.context; ++cell) {
    // Its score cannot be traced to one item, so one that disappointed is left out.
    const bool pleased = request.view.cells.shows_interest(*cell) && ratings.disappointment(*cell) < 1;
    if (pleased && scorer.knows(cell->id)) context_.push_back(cell->id);
  }
  if (context_.empty()) return;
  scorer.prefetch(context_);
  if (request.scores_all) return scorer.make_query(context_, query_);

  const std::span<const ItemId> mentioned = request.signals.mentioned();
  const std::uint8_t* const allowed = candidates.judge_mentioned(request.signals);
  const std::size_t most =
      request.eligibility.restriction() != nullptr ? kMostWithinAFilter : kConsideredForEach * settings.candidates;
  items_.assign(mentioned.begin(), mentioned.begin() + std::min(most, mentioned.size()));
  std::size_t size = 0;
  for (std::size_t at = 0; at < mentioned.size() && size < most; ++at) {
    const Signals::Sums& sums = request.signals.all_sums()[at];
    items_[size] = mentioned[at];
    size += allowed[at] & static_cast<int>(sums[Signals::kLinks] + sums[Signals::kVotes] > 0);
  }
  items_.resize(size);
  scores_.clear();
  scorer.make_query(context_, query_);
  // Where links are few, one more step along them finds what is alike without a link of its own. A long history gains
  // nothing by it.
  if (size < most && context_.size() < std::min(kLongHistory, settings.context) && request.view.transitions != nullptr)
    follow_links(request, candidates, best_considered(scorer, kFollowed));
  const std::span<const std::uint16_t> best = best_considered(scorer, settings.candidates);
  for (std::size_t at = 0; at < best.size(); ++at) items_[at] = items_[best[at]];
  candidates.propose(std::span(items_).first(best.size()), Reason::kTaste);
}

void SequenceSource::prefetch(const ListRequest& request, std::span<const ItemId> items) const {
  if (!context_.empty()) request.view.sequence->scorer().prefetch(items);
}

void SequenceSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  if (context_.empty()) return;
  const SequenceScorer& scorer = request.view.sequence->scorer();
  float *const scores = table.add_column(shortfall_), *const fits = table.add_column(fit_),
               *const like_last = table.add_column(like_last_), *const shares = table.add_column(share_);

  scorer.score(query_, candidates.items(), fits, scores);
  scorer.compare_to_last(query_, candidates.items(), like_last);
  const float best = std::ranges::max(std::span(scores, table.size()));
  vectorised([=, size = table.size()] {
    for (std::size_t at = 0; at < size; ++at) {
      fits[at] /= 4;
      like_last[at] *= 2;
      shares[at] = rough_exp2(scores[at] - best);
      scores[at] = 1 + std::max(-4.0F, (scores[at] - best) / 3);
    }
  });
  table.shared()[best_] = best / 8;
  if (linked_.items().empty()) return;
  float* const strengths = table.add_column(second_step_);
  std::ranges::transform(candidates.items(), strengths,
                         [this](ItemId item) { return second_steps_[linked_[item]].strength; });
  table.take_logs(strengths, 1, 100, 0.33F, 0);
  // A link that is too weak to count alone counts beside those of the second step.
  std::ranges::transform(candidates.items(), table.add_column(both_steps_), [&](ItemId item) {
    return static_cast<float>(static_cast<int>(linked_[item] != 0) & static_cast<int>(request.signals.mentions(item)));
  });
}

}  // namespace freshet
