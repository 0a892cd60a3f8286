#include "engine/ranking/recommender.h"

#include "engine/ranking/trending_fill.h"

namespace freshet {
namespace {

// A user with more cells than this is taken for a robot: it teaches the ranker nothing, and where it has seen all that
// is popular, only some of the other items are searched.
constexpr std::size_t kMostCellsOfAPerson = 2000;

bool is_robot(const Subject& subject) {
  return subject.history != nullptr && subject.history->cell_count() > kMostCellsOfAPerson;
}

void keep_best_picks(std::vector<Pick>& picks, std::size_t count) {
  const auto last = picks.begin() + std::min(count, picks.size());
  std::partial_sort(picks.begin(), last, picks.end(), [](const Pick& left, const Pick& right) {
    return left.score != right.score ? left.score > right.score : left.item < right.item;
  });
  picks.erase(last, picks.end());
}

}  // namespace

Recommender::Scratch::Scratch(const View& view)
    : eligibility(view.cells, view.settings.recommend), signals(view), blend(view.settings.recommend, eligibility) {}

Recommender::Recommender(const View& view, Tables& tables)
    : view_(view),
      scratch_([&view] { return std::make_unique<Scratch>(view); }),
      for_learning_(view),
      ranker_(tables, for_learning_.blend.schema()) {}

void Recommender::look_ahead(std::span<const UserId> users) const {
  view_.cells.prefetch_users(users);
  if (view_.ncf != nullptr) view_.ncf->prefetch_users(users);
}

void Recommender::recommend(const Subject& subject, std::size_t count, const ListFilter* filter, Scratch& scratch,
                            std::vector<Pick>& picks) const {
  picks.clear();
  if (subject.recent.empty()) return;
  scratch.eligibility.reset(subject, filter);
  scratch.signals.reset(subject);
  pick_by_model(subject, count, scratch, picks);
  keep_best_picks(picks, count);
  scratch.signals.explain(picks);
  fill_up(subject, count, scratch, picks);
  assert(std::ranges::is_sorted(picks, std::greater{}, &Pick::score));
  assert(std::ranges::all_of(picks, [&](const Pick& pick) { return scratch.eligibility.allows(pick.item); }));
}

void Recommender::pick_by_model(const Subject& subject, std::size_t count, Scratch& scratch,
                                std::vector<Pick>& picks) const {
  Signals& signals = scratch.signals;
  const auto pick_by_sums = [&](Reason reason, auto strength) {
    const RatingSense ratings(view_.cells);
    for (ItemId item : signals.mentioned()) {
      const float score = strength(signals.sums_of(item)) * signals.satisfaction(item, ratings);
      if (score > 0 && scratch.eligibility.allows(item)) picks.push_back({item, score, reason});
    }
  };
  switch (view_.settings.recommend.model) {
    case RecommendModel::kTrending: return;
    case RecommendModel::kItemKnn:
      signals.add_item_neighbors();
      return pick_by_sums(Reason::kSimilar, [](const Signals::Sums& sums) {
        return sums[Signals::kSimilarNow] + sums[Signals::kSimilarLately] / 4;
      });
    case RecommendModel::kUserKnn:
      signals.add_peers(subject.user);
      return pick_by_sums(Reason::kPeers, [](const Signals::Sums& sums) { return sums[Signals::kPeers]; });
    case RecommendModel::kNcf:
      if (view_.ncf == nullptr || !load_taste(*view_.ncf, subject, signals.seeds(), scratch.query)) return;
      // The vector of an item without established users is still as it was drawn.
      view_.ncf->retrieve(
          scratch.query, count,
          [&](ItemId item) { return scratch.eligibility.allows(item) && !view_.trending.established()[item].empty(); },
          scratch.retrieved);
      for (const ScoredItem& found : scratch.retrieved) picks.push_back({found.item, found.score, Reason::kTaste});
      return;
    case RecommendModel::kBlend: return pick_by_blend(subject, count, scratch, picks);
  }
}

void Recommender::pick_by_blend(const Subject& subject, std::size_t count, Scratch& scratch,
                                std::vector<Pick>& picks) const {
  const ListRequest request{view_, subject, scratch.eligibility, scratch.signals, view_.cells.clock().present()};
  const Candidates& candidates = scratch.blend.gather(request);
  const std::span<const ItemId> items = candidates.items();
  if (items.empty()) return;
  std::vector<float>& scores = scratch.probabilities;
  ranker_.find_probabilities(scratch.blend.describe(request), scores);
  const RatingSense ratings(view_.cells);
  for (std::size_t at = 0; ratings.has_ratings() && at < items.size(); ++at)
    scores[at] *= scratch.signals.satisfaction(items[at], ratings);
  const auto score_at = [all = scores.data()](std::size_t at) { return all[at]; };
  for (const std::size_t at : scratch.top.find(items.size(), count, score_at))
    picks.push_back({items[at], scores[at], candidates.reason(at)});
}

void Recommender::trending(std::size_t count, const ListFilter* filter, Scratch& scratch,
                           std::vector<Pick>& picks) const {
  picks.clear();
  scratch.eligibility.reset(Subject(), filter);
  fill_up(Subject(), count, scratch, picks);
  for (Pick& pick : picks) pick.reason = Reason::kNone;
}

void Recommender::fill_up(const Subject& subject, std::size_t count, Scratch& scratch, std::vector<Pick>& picks) const {
  if (picks.size() >= count) return;
  scratch.picked.assign(view_.cells.catalog().size(), picks, &Pick::item);
  fill_with_trending(
      view_, !subject.recent.empty(), count, is_robot(subject) ? 2 * kMostCellsOfAPerson : SIZE_MAX,
      [&scratch](ItemId item) { return scratch.eligibility.allows(item) && !scratch.picked.contains(item); }, picks);
}

void Recommender::learn(const Choice& choice) {
  Scratch& scratch = for_learning_;
  Subject subject = Subject::of(choice.user, view_.cells.peek_user(choice.user, scratch.user).history);
  // The user's vector and the counts already hold what came after a choice that is not the user's newest.
  if (subject.recent.empty() || (choice.time && subject.recent.back().time > *choice.time)) return;
  scratch.eligibility.reset(subject);
  if (is_robot(subject) || !scratch.eligibility.allows(choice.item)) return;
  // Events of one time come together, as a basket or a page of ratings does: no list is shown between them.
  if (choice.time)
    subject.recent = {subject.recent.begin(), std::ranges::lower_bound(subject.recent, *choice.time, {}, &Cell::time)};
  if (subject.recent.empty()) return;
  scratch.signals.reset(subject);
  const ListRequest request{view_, subject, scratch.eligibility, scratch.signals,
                            view_.cells.clock().present_at(choice.time)};
  const std::span<const ItemId> items = scratch.blend.gather(request).items();
  const std::size_t chosen = std::ranges::find(items, choice.item) - items.begin();
  if (chosen < items.size()) ranker_.learn(scratch.blend.describe(request), chosen);
}

}  // namespace freshet
