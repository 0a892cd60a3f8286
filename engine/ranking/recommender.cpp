#include "engine/ranking/recommender.h"

#include "engine/ranking/trending_fill.h"

namespace freshet {
namespace {

// A user with more cells than this is taken for a robot: it teaches the ranker nothing, and where it has seen all that
// is popular, only some of the other items are searched.
constexpr std::size_t kMostCellsOfAPerson = 2000;

void keep_best_picks(std::vector<Pick>& picks, std::size_t count) {
  const auto last = picks.begin() + std::min(count, picks.size());
  std::partial_sort(picks.begin(), last, picks.end(), [](const Pick& left, const Pick& right) {
    return left.score != right.score ? left.score > right.score : left.item < right.item;
  });
  picks.erase(last, picks.end());
}

}  // namespace

// One worker's scratch space.
struct Recommender::Desk {
  Desk(const RankingSources& sources, const RecommendSettings& settings)
      : eligibility(*sources.cells, settings),
        evidence(sources, settings),
        blend(sources, settings, evidence, eligibility) {}

  void reset(const Subject& subject, const ListFilter* filter) {
    eligibility.reset(subject, filter);
    evidence.reset(subject);
    is_robot = subject.history != nullptr && subject.history->cell_count() > kMostCellsOfAPerson;
  }

  Eligibility eligibility;
  Evidence evidence;
  Blend blend;
  bool is_robot = false;
  IdMarks picked;
  NcfQuery query;
  std::vector<ScoredItem> retrieved;
  std::vector<float> chances;
  RoughTop top;
  User user;
};

Recommender::Recommender(const RankingSources& sources, const RecommendSettings& settings, Tables& tables,
                         Workers& workers)
    : sources_(sources), settings_(settings), ranker_(tables, Describer::starting_weights()) {
  while (desks_.size() < workers.count()) desks_.push_back(std::make_unique<Desk>(sources_, settings));
}

Recommender::~Recommender() = default;

void Recommender::prepare() {
  if (settings_.model == RecommendModel::kNcf && sources_.ncf != nullptr) sources_.ncf->prepare_retrieval();
}

void Recommender::look_ahead(std::span<const UserId> users) const {
  sources_.cells->prefetch_users(users);
  if (sources_.ncf != nullptr) sources_.ncf->prefetch_users(users);
}

void Recommender::recommend(const Subject& subject, std::size_t count, const ListFilter* filter, std::size_t worker,
                            std::vector<Pick>& picks) const {
  picks.clear();
  if (subject.recent.empty()) return;
  Desk& desk = *desks_[worker];
  desk.reset(subject, filter);
  pick_by_model(subject, count, desk, picks);
  keep_best_picks(picks, count);
  desk.evidence.explain(picks);
  fill_up(count, true, desk, picks);
}

void Recommender::pick_by_model(const Subject& subject, std::size_t count, Desk& desk, std::vector<Pick>& picks) const {
  const RatingSense ratings(*sources_.cells);
  const auto pick_tallies = [&](Reason reason, auto strength) {
    for (ItemId item : desk.evidence.mentioned()) {
      const float score = strength(desk.evidence.tally(item)) * desk.evidence.satisfaction(item, ratings);
      if (score > 0 && desk.eligibility.allows(item)) picks.push_back({item, score, reason});
    }
  };
  switch (settings_.model) {
    case RecommendModel::kTrending: return;
    case RecommendModel::kItemKnn:
      desk.evidence.add_item_neighbors();
      return pick_tallies(Reason::kSimilar, [](const Evidence::Tally& tally) {
        return tally[Evidence::kSimilarNow] + tally[Evidence::kSimilarLately] / 4;
      });
    case RecommendModel::kUserKnn:
      desk.evidence.add_peers(subject.user);
      return pick_tallies(Reason::kPeers, [](const Evidence::Tally& tally) { return tally[Evidence::kPeers]; });
    case RecommendModel::kNcf:
      if (sources_.ncf == nullptr || !load_taste(*sources_.ncf, subject, desk.evidence.seeds(), desk.query)) return;
      // The vector of an item without established users is still as it was drawn.
      sources_.ncf->retrieve(
          desk.query, count,
          [&](ItemId item) { return desk.eligibility.allows(item) && !sources_.trending->established()[item].empty(); },
          desk.retrieved);
      for (const ScoredItem& found : desk.retrieved) picks.push_back({found.item, found.score, Reason::kTaste});
      return;
    case RecommendModel::kBlend: break;
  }
  desk.blend.gather();
  const std::span<const ItemId> candidates = desk.blend.candidates();
  if (candidates.empty()) return;
  ranker_.find_chances(desk.blend.describe(subject, sources_.cells->clock().present()), desk.chances);
  for (std::size_t at = 0; ratings.has_ratings() && at < candidates.size(); ++at)
    desk.chances[at] *= desk.evidence.satisfaction(candidates[at], ratings);
  const auto chance_at = [chances = desk.chances.data()](std::size_t at) { return chances[at]; };
  for (const std::size_t at : desk.top.find(candidates.size(), count, chance_at))
    picks.push_back({candidates[at], desk.chances[at], desk.blend.reason(at)});
}

void Recommender::trending(std::size_t count, const ListFilter* filter, std::vector<Pick>& picks) const {
  picks.clear();
  desks_.front()->reset(Subject(), filter);
  fill_up(count, false, *desks_.front(), picks);
  for (Pick& pick : picks) pick.reason = Reason::kNone;
}

void Recommender::fill_up(std::size_t count, bool personal, Desk& desk, std::vector<Pick>& picks) const {
  if (picks.size() >= count) return;
  desk.picked.reset(sources_.cells->catalog().size());
  for (const Pick& pick : picks) desk.picked.insert(pick.item);
  fill_with_trending(
      sources_, personal, count, desk.is_robot ? 2 * kMostCellsOfAPerson : SIZE_MAX,
      [&desk](ItemId item) { return desk.eligibility.allows(item) && !desk.picked.contains(item); }, picks);
}

void Recommender::learn(const Choice& choice) {
  Desk& desk = *desks_.front();
  Subject subject = Subject::of(choice.user, sources_.cells->peek_user(choice.user, desk.user).history);
  // The user's vector and the counts already hold what came after a choice that is not the user's newest.
  if (subject.recent.empty() || (choice.time && subject.recent.back().time > *choice.time)) return;
  desk.eligibility.reset(subject);
  if (subject.history->cell_count() > kMostCellsOfAPerson || !desk.eligibility.allows(choice.item)) return;
  // Events of one time come together, as a basket or a page of ratings does: no list is shown between them.
  if (choice.time)
    subject.recent = {subject.recent.begin(), std::ranges::lower_bound(subject.recent, *choice.time, {}, &Cell::time)};
  if (subject.recent.empty()) return;
  desk.evidence.reset(subject);
  desk.blend.gather();
  const std::span<const ItemId> candidates = desk.blend.candidates();
  const std::size_t chosen = std::ranges::find(candidates, choice.item) - candidates.begin();
  if (chosen == candidates.size()) return;
  ranker_.learn(desk.blend.describe(subject, sources_.cells->clock().present_at(choice.time)), chosen);
}

}  // namespace freshet
