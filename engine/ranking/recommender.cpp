#include "engine/ranking/recommender.h"

namespace freshet {
namespace {

// A user with more cells than this is taken for a robot: it teaches the ranker nothing, and where it has seen all that
// is popular, only the newest items are searched.
constexpr std::size_t kMostCellsOfAPerson = 2000;

void keep_best_picks(std::vector<Pick>& picks, std::size_t first, std::size_t count) {
  const auto last = picks.begin() + std::min(count, picks.size());
  std::partial_sort(picks.begin() + first, last, picks.end(), [](const Pick& left, const Pick& right) {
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
    : sources_(sources), settings_(settings), workers_(workers), ranker_(tables, Describer::starting_weights()) {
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
  keep_best_picks(picks, 0, count);
  desk.evidence.explain(picks);
  fill_with_trending(count, picks.empty(), desk, picks);
}

void Recommender::pick_by_model(const Subject& subject, std::size_t count, Desk& desk, std::vector<Pick>& picks) const {
  const auto pick_tallies = [&](Reason reason, auto strength) {
    for (ItemId item : desk.evidence.mentioned()) {
      const float score = strength(desk.evidence.tally(item));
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
      sources_.ncf->retrieve(
          desk.query, count, [&](ItemId item) { return desk.eligibility.allows(item); }, desk.retrieved);
      for (const ScoredItem& found : desk.retrieved) picks.push_back({found.item, found.score, Reason::kTaste});
      return;
    case RecommendModel::kBlend: break;
  }
  desk.blend.gather(subject, sources_.cells->newest_time());
  const std::span<const ItemId> candidates = desk.blend.candidates();
  if (candidates.empty()) return;
  ranker_.find_chances(desk.blend.features(), desk.chances);
  const auto chance_at = [chances = desk.chances.data()](std::size_t at) { return chances[at]; };
  for (const std::size_t at : desk.top.find(candidates.size(), count, chance_at))
    picks.push_back({candidates[at], desk.chances[at], desk.blend.reason(at)});
}

void Recommender::trending(std::size_t count, const ListFilter* filter, std::vector<Pick>& picks) const {
  picks.clear();
  desks_.front()->reset(Subject(), filter);
  fill_with_trending(count, true, *desks_.front(), picks);
  for (Pick& pick : picks) pick.reason = Reason::kNone;
}

void Recommender::fill_with_trending(std::size_t count, bool with_scores, Desk& desk, std::vector<Pick>& picks) const {
  const std::size_t by_model = picks.size(), items = sources_.cells->catalog().size();
  if (by_model >= count) return;
  const Trending& trending = *sources_.trending;
  const std::size_t speed = trending.best_speed();
  desk.picked.reset(items);
  for (const Pick& pick : picks) desk.picked.insert(pick.item);
  const auto offer = [&](ItemId item) {
    if (!desk.eligibility.allows(item) || !desk.picked.insert(item)) return;
    picks.push_back({item, static_cast<float>(trending.users(item, speed)), Reason::kTrending});
  };
  for (const std::size_t each : {speed, Trending::kAllTime}) {
    for (const Trending::Entry& leader : trending.leaders(each)) {
      if (picks.size() < count) offer(leader.id);
    }
  }
  if (picks.size() < count && trending.leaders(Trending::kAllTime).size() == Trending::kSureLeaders) {
    const std::size_t first = desk.is_robot ? items - std::min(items, 2 * kMostCellsOfAPerson) : 0;
    for (auto item = static_cast<ItemId>(first); item < items; ++item) offer(item);
  }
  keep_best_picks(picks, by_model, count);
  if (with_scores) return;
  // Counts of users cannot be compared with the model's scores, and scores must not rise down the list.
  for (Pick& pick : std::span(picks).subspan(by_model)) pick.score = std::min(0.0F, picks[by_model - 1].score);
}

std::size_t Recommender::lessons_wanted(std::size_t events, std::size_t own_events) const {
  if (settings_.model != RecommendModel::kBlend) return 0;
  constexpr std::uint64_t kLessonsOfABeginner = 20'000;
  return std::min(events, 16 + (ranker_.lessons() < kLessonsOfABeginner ? events / 8 : own_events / 64));
}

void Recommender::learn(std::span<const Choice> choices) {
  constexpr std::size_t kGroup = 64;
  lessons_.resize(kGroup);
  for (std::size_t first = 0; first < choices.size(); first += kGroup) {
    const std::size_t size = std::min(kGroup, choices.size() - first);
    workers_.for_each(size, 4, [&](std::size_t at, std::size_t worker) {
      const Choice& choice = choices[first + at];
      Desk& desk = *desks_[worker];
      Subject subject = choice.user == kNoId
                            ? Subject()
                            : Subject::of(choice.user, sources_.cells->peek_user(choice.user, desk.user).history);
      lessons_[at].candidates.reset(0);
      desk.reset(subject, nullptr);
      if (desk.is_robot || !desk.eligibility.allows(choice.item)) return;
      // Events of one time come together, as a basket or a page of ratings does: no list is shown between them.
      if (choice.time) {
        subject.recent = {subject.recent.begin(),
                          std::ranges::lower_bound(subject.recent, *choice.time, {}, &Cell::time)};
        desk.evidence.reset(subject);
      }
      desk.blend.gather(subject, std::max(choice.time.value_or(kNever), sources_.cells->newest_time()));
      const std::span<const ItemId> candidates = desk.blend.candidates();
      lessons_[at].chosen = std::ranges::find(candidates, choice.item) - candidates.begin();
      if (lessons_[at].chosen < candidates.size()) lessons_[at].candidates = desk.blend.features();
    });
    for (const Lesson& lesson : std::span(lessons_).first(size)) {
      if (lesson.candidates.size() > 0) ranker_.learn(lesson.candidates, lesson.chosen);
    }
  }
}

}  // namespace freshet
