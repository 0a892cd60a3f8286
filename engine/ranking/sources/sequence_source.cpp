#include "engine/ranking/sources/sequence_source.h"

namespace freshet {

SequenceSource::SequenceSource(FeatureSchema& schema)
    : shortfall_(schema.add("sequence_shortfall")),
      share_(schema.add("sequence_share")),
      fit_(schema.add("sequence_fit")),
      like_last_(schema.add("sequence_like_last")),
      best_(schema.add("sequence_best")) {}

void SequenceSource::consider(const ListRequest& request, ItemId item) {
  const float* const row = request.view.sequence->row_of(item);
  if (row == nullptr || !considered_.insert(item) || !request.eligibility.allows(item)) return;
  prefetch_all(std::span(row, request.view.sequence->network().factors() + 1));
  items_.push_back(item);
  rows_.push_back(row);
}

std::span<const std::uint16_t> SequenceSource::best_considered(const SequenceNetwork& network, std::size_t count) {
  for (const float* row : std::span(rows_).subspan(scores_.size()))
    scores_.push_back(
        rough_exp2(std::min(0.0F, dot(query_.data(), row, network.factors()) + network.bias_of(row) - 40)));
  const std::span<const std::uint16_t> best =
      top_.find(scores_.size(), count, [this](std::size_t at) { return scores_[at]; });
  return best.first(std::min(best.size(), 2 * count));
}

// As for the seeds' own links, an item counts once enough users stand behind all that lead to it.
void SequenceSource::follow_links(const ListRequest& request, std::span<const std::uint16_t> from) {
  constexpr std::size_t kLinksOfEach = 48;
  link_users_.resize(std::max(link_users_.size(), request.view.cells.catalog().size()));
  const RatingSense ratings(request.view.cells);
  const auto links_of = [&](std::size_t at) {
    const std::span<const TransitionCounts::Entry> all = request.view.transitions->of(items_[at]);
    // What only poorly rated items lead to leads no further.
    return all.first(request.signals.satisfaction(items_[at], ratings) < 0.5F ? 0 : std::min(kLinksOfEach, all.size()));
  };
  for (const std::size_t at : from) {
    for (const TransitionCounts::Entry& link : links_of(at)) {
      const std::size_t users =
          (link_users_[link.item] += link.users) + static_cast<std::size_t>(request.signals.mentions(link.item));
      if (users >= request.view.settings.neighbors.min_support) consider(request, link.item);
    }
  }
  for (const std::size_t at : from) {
    for (const TransitionCounts::Entry& link : links_of(at)) link_users_[link.item] = 0;
  }
}

void SequenceSource::propose(const ListRequest& request, Candidates& candidates) {
  constexpr std::size_t kMostConsidered = 200, kMostWithinAFilter = 2000, kFollowed = 12, kProposed = 30;
  context_.clear();
  const SequenceModel* const model = request.view.sequence;
  const std::span<const Cell> recent = request.subject.recent;
  for (auto cell = recent.rbegin();
       model != nullptr && cell != recent.rend() && context_.size() < SequenceNetwork::kContext; ++cell) {
    if (const float* row = model->row_of(cell->id); row != nullptr && request.view.cells.shows_interest(*cell))
      context_.push_back(row);
  }
  if (context_.empty()) return;
  const SequenceNetwork& network = model->network();
  network.make_query(context_, query_);

  items_.clear();
  rows_.clear();
  scores_.clear();
  considered_.reset(request.view.cells.catalog().size());
  const std::span<const ItemId> mentioned = request.signals.mentioned();
  const std::size_t most = request.eligibility.restriction() != nullptr ? kMostWithinAFilter : kMostConsidered;
  for (std::size_t at = 0; at < mentioned.size() && items_.size() < most; ++at) {
    const Signals::Sums& sums = request.signals.all_sums()[at];
    if (sums[Signals::kLinks] + sums[Signals::kVotes] > 0) consider(request, mentioned[at]);
  }
  // Where links are few, one more step along them finds what is alike without a link of its own.
  if (items_.size() < most && request.view.transitions != nullptr)
    follow_links(request, best_considered(network, kFollowed));

  const std::span<const std::uint16_t> best = best_considered(network, kProposed);
  for (std::size_t at = 0; at < best.size(); ++at) items_[at] = items_[best[at]];
  candidates.propose(std::span(items_).first(best.size()), Reason::kTaste);
}

void SequenceSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  if (context_.empty()) return;
  const SequenceModel& model = *request.view.sequence;
  const std::size_t factors = model.network().factors();
  float *const scores = table.add_column(shortfall_), *const fits = table.add_column(fit_),
               *const like_last = table.add_column(like_last_);
  float best = -100;
  for (std::size_t at = 0; const ItemId item : candidates.items()) {
    const float* const row = model.row_of(item);
    const float fit = row == nullptr ? 0 : dot(query_.data(), row, factors);
    fits[at] = fit / 4;
    like_last[at] = row == nullptr ? 0 : 2 * dot(context_.front(), row, factors);
    best = std::max(best, scores[at++] = fit + (row == nullptr ? -1 : model.network().bias_of(row)));
  }
  float* const shares = table.add_column(share_);
  for (std::size_t at = 0; at < table.size(); ++at) {
    shares[at] = rough_exp2(scores[at] - best);
    scores[at] = 1 + std::max(-4.0F, (scores[at] - best) / 3);
  }
  table.shared()[best_] = best / 8;
}

}  // namespace freshet
