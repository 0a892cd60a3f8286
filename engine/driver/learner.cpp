#include "engine/driver/learner.h"

#include "engine/base/check.h"

namespace freshet {
namespace {

// One event can delete millions of cells. The models buffer such changes, and must flush them after this many so as to
// stay within the memory budget.
constexpr std::size_t kMostChangesNoted = 100'000;
// Trimming has a fixed cost, so it runs only after this much Delta::work.
constexpr std::size_t kWorkBetweenTrims = 256;

}  // namespace

Learner::Learner(const EngineSettings& settings, std::uint64_t& seq, Tables& tables, Gatekeeper& gatekeeper,
                 Workers& workers, bool rebuilding, const ReportProgress& progress)
    : settings_(settings),
      seq_(seq),
      tables_(tables),
      gatekeeper_(gatekeeper),
      workers_(workers),
      cells_(settings, tables, rebuilding, progress),
      models_(settings, seq, cells_, tables, workers, rebuilding),
      recommender_(models_.view(), tables, workers),
      record_(tables, TableTag::kInteractionCount, [this](ByteWriter& out) { out.put(interactions_); }) {
  if (!record_.load([this](ByteReader& in) { in.get(interactions_); })) interactions_ = cells_.live_cells();
}

// The ranker is trained even if no configured scenario uses the blend. Otherwise a scenario that is added later,
// perhaps as the arm of an experiment, would start untrained, and so would the built-in `next` and `again`.
bool Learner::has_blend() const {
  const Scenarios& scenarios = models_.view().scenarios;
  return keeps_recommendation_models(settings_) &&
         (!settings_.recommend.sources.empty() || scenarios.use(RecommendModel::kBlend) ||
          scenarios.use(RecommendModel::kAgain));
}

Budget::Load Learner::load_of(const Batch& batch, bool defers_lists) const {
  return {.events = batch.events.size(),
          .seq = seq_ + batch.records,
          .interactions = interactions_,
          .interactions_to_come = defers_lists ? batch.interactions_to_come : 0,
          .users = cells_.live_users(),
          .defers_nothing = settings_.neighbor_pace == NeighborPace::kEveryRound,
          .defers_lists = defers_lists};
}

void Learner::begin_round(const Budget& budget) {
  budget_ = budget;
  tables_.set_bulk(budget.is_bulk);
}

void Learner::read_users_ahead(const Batch& batch, const Budget& budget) {
  // Skip this if the last round had no cache misses. Skip it for a bulk round too, which has more users than would stay
  // in memory, and loads them as it goes.
  if (std::exchange(reads_at_round_, tables_.reads()) == tables_.reads() || budget.is_bulk) return;
  User scratch;
  for (const Event& event : batch.events) {
    if (const UserId user = cells_.peek_user_id(event.user); user != kNoId) cells_.peek_user(user, scratch);
  }
}

const RoundChanges& Learner::apply(const Batch& batch, const Budget& budget) {
  begin_round(budget);
  changes_.clear();
  unloaded_ = budget.is_bulk ? batch.events : std::span<const Event>();
  if (has_blend()) {
    apply_and_train(batch.events);
  } else {
    apply(batch.events);
  }
  seq_ += batch.records;
  interactions_ += batch.interactions();
  tidy_cells();
  return finish_round();
}

const RoundChanges& Learner::tidy(const Budget& budget) {
  begin_round(budget);
  changes_.clear();
  tidy_cells();
  return finish_round();
}

const RoundChanges& Learner::rebuild(const ReportProgress& progress) {
  begin_round(Budget::unlimited(load_of()));
  finish_task();
  tidy_cells();
  for (ItemId item = 0; item < cells_.catalog().size(); ++item) changes_.items_without_users.push_back(item);
  if (progress) progress("ranking the neighbours", 0, 1);
  // Rank the neighbours now, or the first recommendations would have none to draw on.
  finish_round();
  if (progress) progress("ranking the neighbours", 1, 1);
  return changes_;
}

// Loads the next users in parallel. When they do not fit the cache, reading them one by one leaves the other cores
// idle.
void Learner::load_ahead(const Event* next) {
  if (unloaded_.empty() || next < unloaded_.data()) return;
  unloaded_ = unloaded_.subspan(next - unloaded_.data());
  const std::span<const Event> events = unloaded_.first(std::min(kLoadedTogether, unloaded_.size()));
  unloaded_ = unloaded_.subspan(events.size());
  if (tables_.reads() < std::exchange(reads_at_load_, tables_.reads()) + kLoadedTogether / 8) return;
  const std::vector<UserId> users = cells_.load_users_of(events, workers_);
  for (Model* model : models_.all()) model->load_users(users, workers_);
}

void Learner::apply(std::span<const Event> events) {
  while (!events.empty()) {
    load_ahead(events.data());
    events = events.subspan(cells_.apply(events, delta_));
    pass_on_delta();
    finish_task();
  }
}

// The ranker must see each example in the state in which a list would have been made: with all earlier events of the
// round applied, and no later ones.
void Learner::apply_and_train(std::span<const Event> events) {
  Budget::LastUpdates last_updates;
  // Places count the round's interactions. Free choices and clicks on lists train different rankers, and take turns
  // apart.
  std::size_t applied = 0, interactions = 0, next_choice = budget_.first_example(), next_click = 0;
  for (std::size_t at = 0; at < events.size(); ++at) {
    if (events[at].action != Action::kInteract) continue;
    const std::size_t place = interactions++;
    if (place < next_choice && (place < next_click || !may_be_click(events[at]))) continue;
    apply(events.subspan(applied, at - applied));
    applied = at;
    const std::optional<Choice> choice = choice_in(events[at]);
    if (!choice || place < (choice->list ? next_click : next_choice)) continue;
    prepare_models_for(*choice, budget_.before_example(place, last_updates));
    recommender_.learn(*choice, /*in_background=*/budget_.is_bulk);
    if (choice->list) {
      next_click = place + 1 + budget_.gap_after_click(place);
    } else {
      next_choice = place + 1 + budget_.gap_after_example(place, cells_.user(choice->user).history.cell_count());
    }
  }
  apply(events.subspan(applied));
}

bool Learner::may_be_click(const Event& event) const {
  return models_.view().feedback.position_bias().any_is_shown() && Cells::may_click_a_list(event);
}

void Learner::prepare_models_for(const Choice& choice, const std::optional<Budget>& budget) {
  if (budget) return update_models(*budget);
  if (choice.user == kNoId) return;
  for (Model* model : models_.all()) gatekeeper_.run(model->update_user(choice.user));
}

std::optional<Choice> Learner::choice_in(const Event& event) {
  if (event.type == EventTypes::kDislike) return std::nullopt;
  if (event.time && cells_.clock().is_late(*event.time)) return std::nullopt;
  Choice choice{kNoId, cells_.catalog().find(event.item), event.time, event.context.get(),
                cells_.list_clicked_by(event)};
  choice.user = choice.list ? cells_.find_user(choice.list->user) : cells_.user_changed_by(event);
  if (choice.list) return choice;
  if (choice.user == kNoId || choice.item == kNoId) return std::nullopt;
  return choice;
}

void Learner::tidy_cells() {
  std::size_t budget = budget_.expired_cells;
  for (bool more = true; more; pass_on_delta()) more = cells_.expire(budget, delta_);
  cells_.reclamp_outliers(budget_.outlier_raters);
  finish_task();
}

void Learner::finish_task() {
  for (; cells_.has_task(); pass_on_delta()) cells_.continue_task(delta_);
}

void Learner::update_models(const Budget& budget) {
  for (Model* model : models_.all()) gatekeeper_.run(model->update(budget));
  for (Model* model : models_.all()) model->join();
}

void Learner::pass_on_delta() {
  if (delta_.work == 0) return;
  for (Model* model : models_.all()) model->apply(delta_);
  changes_.add(delta_);
  changes_noted_ += delta_.cells.size() + delta_.pairs.size() / 2;
  work_since_trim_ += delta_.work;
  delta_.clear();
  if (changes_noted_ > kMostChangesNoted) {
    update_models(budget_.flush_only());
    changes_noted_ = 0;
  }
  if (work_since_trim_ < kWorkBetweenTrims) return;
  gatekeeper_.trim();
  work_since_trim_ = 0;
}

const RoundChanges& Learner::finish_round() {
  FRESHET_CHECK(!cells_.has_task() && delta_.cells.empty());
  update_models(budget_);
  changes_noted_ = 0;
  changes_.finish(cells_);
  recommender_.finish_learning();
  is_learning_ = true;
  if (!budget_.load.defers_lists || !budget_.is_bulk) finish_learning();
  for (Model* model : models_.all()) model->end_round(changes_);
  return changes_;
}

void Learner::finish_learning() {
  for (Model* model : models_.all()) model->finish_learning();
  is_learning_ = false;
}

std::size_t Learner::resident_bytes() const {
  constexpr std::size_t kScratchPerItem = 24;  // The scratch arrays that each thread keeps for every item.
  std::size_t bytes =
      cells_.catalog().index_bytes() + (workers_.count() + 1) * kScratchPerItem * cells_.catalog().size();
  for (const Model* model : models_.all()) bytes += model->resident_bytes();
  return bytes;
}

}  // namespace freshet
