#include "engine/ranking/recommender.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <iterator>

#include "engine/ranking/flood_guard.h"
#include "engine/ranking/global_rankings.h"
#include "engine/ranking/item_models.h"

namespace freshet {
namespace {

// The rankers do not learn from bots. A bot may also have seen every popular item, so the search for others is limited.
bool is_robot(const Subject& subject) {
  return subject.history != nullptr && subject.history->cell_count() > kMostCellsOfAPerson;
}

// If a filter leaves at most kFewEnoughToScore items, the ranker scores them all. For a request's own candidates and
// for past purchases, the limit is kMostScored.
constexpr std::size_t kFewEnoughToScore = 300, kMostScored = 10'000;

// A click among a few shown items says less than a choice among hundreds, so the click ranker learns more slowly.
constexpr float kClickRate = 0.05F;

constexpr std::size_t kMostSpare = 1000;

// Appends the offered picks that are still allowed to the list, in order, until it is full.
void take_picks(std::span<const Pick> offered, float ceiling, std::size_t count, Recommender::Scratch& scratch,
                std::vector<Pick>& picks) {
  for (Pick pick : offered) {
    if (picks.size() >= count) return;
    if (!scratch.eligibility.allows(pick.item)) continue;
    pick.score = std::min(pick.score, picks.empty() ? ceiling : std::min(ceiling, picks.back().score));
    scratch.rules.admit(pick.item);
    picks.push_back(pick);
  }
}

// Like `take_picks`, for a function that returns its best n items. It is called again if the rules reject too many.
template <class Ranking>
void take_ranked(const Ranking& best, float ceiling, std::size_t count, Recommender::Scratch& scratch,
                 std::vector<Pick>& picks) {
  // Each call may scan the catalogue, so ask for more spare items every time the rules reject too many.
  for (std::size_t spare = 0; picks.size() < count; spare = std::min(kMostSpare, 4 * spare + 16)) {
    const std::size_t wanted = count - picks.size() + spare;
    const std::vector<Pick> offered = best(wanted);
    take_picks(offered, ceiling, count, scratch, picks);
    if (offered.size() < wanted) return;
  }
}

// Like `take_ranked`, for a function that also takes the boosts. If the list is still empty, the items that the boosts
// bring in are merged into the ranking.
template <class Ranking>
void take_boosted(const Ranking& best, float ceiling, std::size_t count, Recommender::Scratch& scratch,
                  std::vector<Pick>& picks) {
  const Boosts& boosts = scratch.rules.boosts();
  std::vector<Pick> brought;
  if (picks.empty() && !boosts.brought().empty()) {
    for (const Pick& leader : best(1, Boosts())) {
      // NCF's scores are logarithms, and may be negative.
      const bool is_logarithm = leader.reason == Reason::kTaste;
      brought = boosts.brought_picks(is_logarithm ? 1 : leader.score);
      for (Pick& pick : brought) pick.score = is_logarithm ? leader.score + std::log(pick.score) : pick.score;
    }
  }
  const auto with_brought = [&](std::size_t wanted) {
    std::vector<Pick> ranked = best(wanted, boosts), both;
    std::erase_if(brought, [&scratch](const Pick& pick) { return !scratch.eligibility.allows(pick.item); });
    if (brought.empty()) return ranked;
    // If the ranking has more items than were fetched, the merged order is known only for the first `wanted`.
    const std::size_t sure = ranked.size() < wanted ? SIZE_MAX : wanted;
    for (auto one = ranked.begin(), other = brought.begin();
         both.size() < sure && (one != ranked.end() || other != brought.end());)
      both.push_back(other == brought.end() || (one != ranked.end() && one->score >= other->score) ? *one++ : *other++);
    return both;
  };
  take_ranked(with_brought, ceiling, count, scratch, picks);
}

// An item that a boost brings in may end up in the pool twice. It is then listed at the better of its two places.
void apply_boosts(const Boosts& boosts, bool has_floor, std::vector<Pick>& pool) {
  if (boosts.empty() || pool.empty()) return;
  const float best = std::ranges::max(pool, {}, &Pick::score).score;
  for (Pick& pick : pool)
    pick.score =
        has_floor ? boosts.boosted_from_floor(pick.item, pick.score, best) : boosts.boosted(pick.item, pick.score);
  std::ranges::copy(boosts.brought_picks(best), std::back_inserter(pool));
}

}  // namespace

Recommender::Scratch::Scratch(const View& view)
    : eligibility(view.cells, view.settings.recommend),
      rules(view, eligibility),
      evidence(view, eligibility),
      blend(view.settings.recommend, evidence),
      click_features(view, blend.schema()),
      user_knn(view),
      content(view) {}

Recommender::Recommender(const View& view, Tables& tables, Workers& workers)
    : view_(view),
      scratch_([&view] { return std::make_unique<Scratch>(view); }),
      for_learning_(view),
      ranker_(tables, for_learning_.blend.schema()),
      click_ranker_(tables, for_learning_.click_features.schema(),
                    {TableTag::kClickRanker, TableTag::kClickRankerExamples}, kClickRate),
      choices_(ranker_, workers),
      clicks_(click_ranker_, workers) {}

void Recommender::look_ahead(std::span<const UserId> users) const {
  view_.cells.prefetch_users(users);
  if (view_.ncf != nullptr) view_.ncf->prefetch_users(users);
}

void Recommender::recommend(const Question& question, Scratch& scratch, std::vector<Pick>& picks) const {
  const Catalog& catalog = view_.cells.catalog();
  std::vector<Pick>& pool = scratch.pool;
  picks.clear();
  pool.clear();
  scratch.rules.reset(question);
  fill_pool(question, scratch);
  apply_boosts(scratch.rules.boosts(), question.scenario.falls_back_to_trending(), pool);
  const auto sorted_end = scratch.rules.reorders() ? pool.end() : pool.begin() + std::min(question.count, pool.size());
  std::partial_sort(pool.begin(), sorted_end, pool.end(), [&catalog](const Pick& left, const Pick& right) {
    if (left.score != right.score) return left.score > right.score;
    if (left.item == right.item) return left.reason < right.reason;
    return left.support != right.support ? left.support > right.support
                                         : catalog.name(left.item) < catalog.name(right.item);
  });
  take_picks({pool.begin(), sorted_end}, INFINITY, question.count, scratch, picks);
  const RecommendModel model = question.scenario.model;
  if (!picks.empty() && (model == RecommendModel::kBlend || model == RecommendModel::kItemKnn))
    scratch.evidence.explain(picks);
  if (picks.size() < question.count) fill_up(question, scratch, picks);
  const bool is_known =
      question.scenario.is_for() == Scenario::For::kItem ? !question.items.empty() : !question.subject.recent.empty();
  if (is_known || question.scenario.falls_back_to_trending() || model == RecommendModel::kPopular || !picks.empty())
    scratch.rules.insert_pins(question.count, picks);
  assert(std::ranges::is_sorted(picks, std::greater{}, &Pick::score));
}

void Recommender::fill_pool(const Question& question, Scratch& scratch) const {
  const Subject& subject = question.subject;
  switch (question.scenario.model) {
    case RecommendModel::kTrending:
    case RecommendModel::kNcf:
    case RecommendModel::kAudience:
    case RecommendModel::kPopular: return;
    case RecommendModel::kItemKnn: return pool_by_neighbors(question, scratch);
    case RecommendModel::kUserKnn: return scratch.user_knn.pick(subject.user, scratch.eligibility, scratch.pool);
    case RecommendModel::kBlend:
      return pool_by_blend(
          question, question.request != nullptr && question.request->candidates ? kMostScored : kFewEnoughToScore,
          scratch);
    case RecommendModel::kSimilar:
      return pick_similar(view_, question.items, scratch.eligibility, scratch.content, scratch.pool);
    case RecommendModel::kTogether: return pick_together(view_, question.items, scratch.eligibility, scratch.pool);
    case RecommendModel::kAgain: return pool_purchases(question, scratch);
    case RecommendModel::kRecent: return pool_newest(subject, scratch);
  }
}

void Recommender::pool_by_neighbors(const Question& question, Scratch& scratch) const {
  constexpr float kShareOfLongMemory = 0.25F;  // Older seeds mostly break ties among the newest seeds' neighbours.
  scratch.evidence.reset(question.subject, {.reach = {.is_deep = true, .has_transitions = false}});
  const SeedLinks& links = scratch.evidence.links();
  const Satisfaction ratings(view_.cells);
  for (const ItemId item : links.items()) {
    const auto& sums = links.of<NeighborSums>(item);
    const float score = (sums[NeighborSums::kSimilarNow] + kShareOfLongMemory * sums[NeighborSums::kSimilarLately]) *
                        ratings.choice_factor(item) * links.satisfaction_factor(item);
    if (score > 0 && scratch.eligibility.allows(item)) scratch.pool.push_back({item, score, Reason::kSimilar});
  }
}

void Recommender::pool_by_blend(const Question& question, std::size_t all_up_to, Scratch& scratch) const {
  const ItemSet* const within = scratch.eligibility.restriction();
  const ScenarioId scenario = view_.cells.number_of(question.scenario);
  const bool is_shown = view_.feedback.position_bias().is_shown(scenario);
  scratch.evidence.reset(question.subject,
                         {.now = view_.cells.clock().present(),
                          .reach = {.is_deep = within != nullptr},
                          .scores_all = within != nullptr && within->count() <= all_up_to,
                          .user = question.user,
                          .context = question.request != nullptr ? &question.request->context : nullptr,
                          .shown_in = is_shown ? scenario : kNoScenario});
  // Without history, impressions or context, leave the pool empty, so that `fill_up` gives the trending items.
  if (question.subject.recent.empty() && !is_shown && scratch.evidence.context().empty()) return;
  const std::span<const ItemId> items = scratch.blend.gather(scratch.rules.boosts().brought());
  if (items.empty()) return;
  const FeatureTable& features = scratch.blend.describe();
  find_chances(items, features, scratch);
  std::vector<float>& scores = scratch.probabilities;
  scratch.exploration.clear();
  if (is_shown) {
    // Do not explore if the request gives the candidates, since they are only being reordered.
    const bool are_given = question.request != nullptr && question.request->candidates;
    score_by_clicks(items, features, are_given ? 0 : static_cast<float>(question.scenario.explore), scratch);
  } else if (const Satisfaction satisfaction(view_.cells); satisfaction.is_known()) {
    for (std::size_t at = 0; at < items.size(); ++at)
      scores[at] *= satisfaction.choice_factor(items[at]) * scratch.evidence.links().satisfaction_factor(items[at]);
  }
  const auto score_at = [all = scores.data()](std::size_t at) { return all[at]; };
  for (const std::size_t at :
       scratch.top.find(items.size(), scratch.rules.reorders() ? items.size() : question.count, score_at)) {
    scratch.pool.push_back(
        {items[at], scores[at], scratch.exploration.has_raised(at) ? Reason::kExplore : scratch.blend.reason_for(at)});
  }
}

// The choice ranker learns only from users with a history. A first-time visitor gets what is trending in their context.
void Recommender::find_chances(std::span<const ItemId> items, const FeatureTable& features, Scratch& scratch) const {
  std::vector<float>& chances = scratch.probabilities;
  if (!scratch.evidence.subject().recent.empty()) return ranker_.find_probabilities(features, chances);
  // Context values are correlated, as a device and its operating system are, so the product of their lifts is damped.
  constexpr float kShareOfLift = 0.8F;
  const FloodGuard guard(view_.trending);
  const ContextCounts& contexts = view_.feedback.contexts();
  ContextCounts::Row row;
  chances.resize(items.size());
  std::ranges::transform(items, chances.begin(), [&](ItemId item) {
    const float lift = contexts.choice_lift(contexts.row_of(item, row), scratch.evidence.context()).sum;
    const double votes = view_.trending.everyone().votes(item, view_.trending.best_count());
    return static_cast<float>(votes) * guard.trusted_share(item) * rough_exp(kShareOfLift * lift);
  });
}

void Recommender::score_by_clicks(std::span<const ItemId> items, const FeatureTable& features, float explore,
                                  Scratch& scratch) const {
  std::vector<float>& scores = scratch.probabilities;
  click_ranker_.find_probabilities(scratch.click_features.describe(scratch.evidence, items, features, scores), scores);
  // Weight the chance of a click by how satisfied the user is likely to be with the item.
  const Satisfaction satisfaction(view_.cells);
  scratch.click_values.assign(items.size(), 1);
  for (std::size_t at = 0; satisfaction.is_known() && at < items.size(); ++at)
    scores[at] *= scratch.click_values[at] =
        satisfaction.click_value(items[at]) * scratch.evidence.links().satisfaction_factor(items[at]);
  scratch.exploration.raise(view_.feedback, scratch.click_features, items, scratch.click_values, explore, scores);
}

void Recommender::pool_newest(const Subject& subject, Scratch& scratch) const {
  Arrivals::Items stored;
  boost::unordered_flat_map<ItemId, std::size_t> arrival;  // Positions start at 1.
  std::size_t arrived = 0;
  if (subject.user != kNoId) {
    for (const ItemId item : view_.arrivals.of(subject.user, stored)) arrival[item] = ++arrived;
  }
  for (const Cell& cell : subject.unstored) arrival[cell.id] = ++arrived;
  std::vector<Cell> cells(subject.recent.begin(), subject.recent.end());
  std::ranges::stable_sort(cells, {}, [&arrival](const Cell& cell) {
    const auto found = arrival.find(cell.id);
    return std::pair(cell.time, found == arrival.end() ? 0 : found->second);
  });
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (scratch.eligibility.allows(cells[at].id))
      scratch.pool.push_back({cells[at].id, 1 / static_cast<float>(cells.size() - at), Reason::kRecent});
  }
}

void Recommender::pool_purchases(const Question& question, Scratch& scratch) const {
  if (question.subject.user == kNoId) return;
  Baskets::Lines lines;
  const std::span<const BasketLine> all = view_.cells.baskets().peek(question.subject.user, lines);
  ItemSet bought;
  bought.reset(view_.cells.catalog().size());
  for (const BasketLine& line : all.last(std::min(kMostScored, all.size()))) bought.insert(line.item);
  const std::optional<ItemSet> wider =
      scratch.eligibility.restriction() != nullptr ? std::optional(*scratch.eligibility.restriction()) : std::nullopt;
  scratch.eligibility.restrict_to(bought);
  pool_by_blend(question, kMostScored, scratch);
  for (Pick& pick : scratch.pool) pick.reason = Reason::kAgain;
  // Lift the restriction again, so that a request's other candidates can follow the purchases.
  if (wider) scratch.eligibility.widen_to(*wider);
}

void Recommender::fill_up(const Question& question, Scratch& scratch, std::vector<Pick>& picks) const {
  const Scenario& scenario = question.scenario;
  const Subject& subject = question.subject;
  const auto rankings = [&](const Boosts& boosts) { return GlobalRankings(view_, scratch.eligibility, boosts); };
  const auto take = [&](const auto& ranking, float ceiling) {
    take_boosted(ranking, ceiling, question.count, scratch, picks);
  };
  if (scenario.model == RecommendModel::kPopular) {
    const PopularityCounts& popularity = view_.popularity.of(scenario);
    take([&](std::size_t count, const Boosts& boosts) { return rankings(boosts).popular(popularity, count); },
         INFINITY);
  }
  if (scenario.model == RecommendModel::kNcf && !subject.recent.empty()) {
    scratch.evidence.reset(subject, {});
    if (scratch.evidence.load_ncf_user(scratch.query))
      take([&](std::size_t count, const Boosts& boosts) { return best_by_ncf(count, boosts, scratch); }, INFINITY);
  }
  if (!scenario.falls_back_to_trending() && (question.request == nullptr || !question.request->candidates)) return;

  // Counts of users are not comparable with a model's scores, so items that fill up a model's list get the score 0.
  const float ceiling = picks.empty() && scenario.model != RecommendModel::kPopular ? INFINITY : 0;
  const std::size_t most_scanned = is_robot(subject) ? 2 * kMostCellsOfAPerson : SIZE_MAX;
  const auto take_trending = [&](const DecayedCounts& counts) {
    take(
        [&](std::size_t count, const Boosts& boosts) { return rankings(boosts).trending(counts, count, most_scanned); },
        ceiling);
  };
  if (!subject.recent.empty()) take_trending(view_.trending.established());
  take_trending(view_.trending.everyone());
  take_ranked([&](std::size_t count) { return rankings(scratch.rules.boosts()).unchosen(count); }, 0, question.count,
              scratch, picks);
}

// Boosts reorder the results in blocks of a fixed size, so that a shorter list is a prefix of a longer one.
std::vector<Pick> Recommender::best_by_ncf(std::size_t count, const Boosts& boosts, Scratch& scratch) const {
  constexpr std::size_t kReordered = 128;
  const bool reorders = !boosts.empty();
  // Skip items without established users, because their vectors are still untrained.
  view_.ncf->retrieve(
      scratch.query, reorders ? (count + kReordered - 1) / kReordered * kReordered : count,
      [&](ItemId item) { return scratch.eligibility.allows(item) && !view_.trending.established()[item].empty(); },
      scratch.retrieved);
  std::vector<Pick> best(scratch.retrieved.size());
  std::ranges::transform(scratch.retrieved, best.begin(), [&](const ScoredItem& found) {
    return Pick{found.item, boosts.boosted(found.item, found.score), Reason::kTaste};
  });
  for (std::size_t first = 0; reorders && first < best.size(); first += kReordered)
    std::ranges::stable_sort(std::span(best).subspan(first, std::min(kReordered, best.size() - first)), std::greater{},
                             &Pick::score);
  return best;
}

void Recommender::trending(std::size_t count, const Request* request, Scratch& scratch,
                           std::vector<Pick>& picks) const {
  static const Scenario kPlain;
  scratch.rules.reset({.scenario = kPlain, .request = request});
  const GlobalRankings rankings(view_, scratch.eligibility, scratch.rules.boosts());
  picks.clear();
  take_ranked([&](std::size_t wanted) { return rankings.trending(view_.trending.everyone(), wanted, SIZE_MAX); },
              INFINITY, count, scratch, picks);
  for (Pick& pick : picks) pick.reason = Reason::kNone;
}

void Recommender::learn_click(const Choice& choice, const ClickedList& list, bool in_background) {
  Scratch& scratch = for_learning_;
  const std::size_t clicked = std::ranges::find_if(list.entries, &Showing::is_clicked) - list.entries.begin();
  if (list.entries.size() < 2 || clicked == list.entries.size()) return;
  const Showing& click = list.entries[clicked];
  Subject subject = choice.user == kNoId
                        ? Subject()
                        : Subject::of(choice.user, view_.cells.peek_user(choice.user, scratch.user).history);
  if (is_robot(subject)) return;
  // Leave out what the user did after the list was shown, since the list was made without it.
  while (!subject.recent.empty() && subject.recent.back().time > click.time)
    subject.recent = subject.recent.first(subject.recent.size() - 1);
  scratch.eligibility.reset(subject, true);
  scratch.evidence.reset(subject, {.now = view_.cells.clock().present_at(choice.time),
                                   .reach = {.is_deep = true},
                                   .scores_all = true,
                                   .user = list.user,
                                   .context = choice.context,
                                   .shown_in = click.shown.scenario});
  std::vector<ItemId> items(list.entries.size());
  std::ranges::transform(list.entries, items.begin(), &Showing::item);
  const FeatureTable& features = scratch.blend.describe(items);
  choices_.finish();  // The choice ranker's probabilities are among the click ranker's features.
  find_chances(items, features, scratch);
  clicks_.add(scratch.click_features.describe(scratch.evidence, items, features, scratch.probabilities, list.entries),
              clicked, in_background);
}

void Recommender::finish_learning() {
  choices_.finish();
  clicks_.finish();
}

void Recommender::learn(const Choice& choice, bool in_background) {
  if (choice.list) return learn_click(choice, *choice.list, in_background);
  Scratch& scratch = for_learning_;
  const User& user = view_.cells.peek_user(choice.user, scratch.user);
  Subject subject = Subject::of(choice.user, user.history);
  // Skip a late event. The user's vector and the counts already include what came after it, which would leak the
  // answer.
  if (subject.recent.empty() || (choice.time && subject.recent.back().time > *choice.time)) return;
  if (is_robot(subject)) return;
  // If users rarely repeat items, only an occasional example includes seen items. That is enough to learn to rank them
  // low.
  constexpr float kRareRepeats = 0.002F;
  constexpr std::uint64_t kStepsPerRareExample = 32;
  scratch.eligibility.reset(
      subject, view_.cells.catalog().repeat_rate() > kRareRepeats || choices_.steps() % kStepsPerRareExample == 0);
  // Events with the same time, such as the lines of an order, happen together with no list shown in between. So they
  // are neither history nor candidates for this choice.
  for (; !subject.recent.empty() && subject.recent.back().time == choice.time;
       subject.recent = subject.recent.first(subject.recent.size() - 1))
    scratch.eligibility.exclude_product(subject.recent.back().id);
  if (subject.recent.empty() || !scratch.eligibility.allows(choice.item)) return;
  scratch.evidence.reset(
      subject, {.now = view_.cells.clock().present_at(choice.time), .user = user.name, .context = choice.context});
  const std::span<const ItemId> items = scratch.blend.gather();
  const std::size_t chosen = std::ranges::find(items, choice.item) - items.begin();
  if (chosen < items.size()) choices_.add(scratch.blend.describe(), chosen, in_background);
}

}  // namespace freshet
