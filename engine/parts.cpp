#include "engine/parts.h"

namespace freshet {
namespace {

// A round of more events than this means that the engine is behind.
constexpr std::size_t kEventsOfABacklog = 2500;
// What a step of expiry takes on: some milliseconds.
constexpr std::size_t kCellsPerTidying = 1000;

// Each example costs a list and a step of the ranker, so a large round gives them at growing intervals.
constexpr std::size_t kDenseExamples = 16, kEventsPerLongerInterval = 10'000, kLongestInterval = 64;
// For an example, a model may lack one part in this many of all events. What it has of the choosing user is whole.
constexpr std::size_t kTrendingLag = 512, kLearningLag = 128, kNeighborsLag = 16;

}  // namespace

EngineParts::EngineParts(EngineSettings engine_settings, Store& store, Workers& engine_workers,
                         const EngineOptions& options, OpeningPlan plan)
    : settings(std::move(engine_settings)),
      workers(engine_workers),
      tables(store),
      manifest(std::move(plan.manifest)),
      manifest_record(tables, TableTag::kManifest, [this](ByteWriter& out) { manifest.write(out); }),
      cells(settings, tables, *this, plan.rebuild),
      item_matrix(cells),
      item_neighbors(settings.neighbors, item_matrix, tables, workers,
                     {TableTag::kItemNeighbors, TableTag::kItemNeighborsQueue}, plan.rebuild),
      trending(cells, settings.recommend.trending_half_life, tables, plan.rebuild) {
  tables.set_memory(options.memory_bytes, [this] { return resident_bytes(); });
  if (options.cache_bytes) tables.set_cache_budget(*options.cache_bytes);
  if (keeps_recommendation_models(settings)) {
    followers.emplace(cells.catalog(), settings.neighbors.min_support, tables, workers, plan.rebuild);
  } else if (plan.rebuild) {
    tables.discard_stored(TableTag::kFollowers);
  }
  if (plan.rebuild) rebuild(options.progress);
  open_user_neighbors(plan.rebuild);
  open_ncf(options);
  if (plan.rebuild) {
    find_what_ended();
    // Recommendations made meanwhile would have no neighbours to go on.
    if (options.progress) options.progress("ranking the neighbours", 0, 1);
    if (reads_item_neighbors(settings)) item_neighbors.update(Neighbors::Refresh::kAll);
    if (user_neighbors) user_neighbors->update(Neighbors::Refresh::kAll);
    if (options.progress) options.progress("ranking the neighbours", 1, 1);
  }
  const auto address = [](auto& model) { return model ? &*model : nullptr; };
  recommender.emplace(
      RankingSources{&cells, &item_neighbors, address(user_neighbors), address(followers), &trending, address(ncf)},
      settings.recommend, tables, workers);
  tables.trim();
}

void EngineParts::rebuild(const ReportProgress& progress) {
  rebuilding_ = true;
  cells.rebuild(progress);
  rebuilding_ = false;
  update_statistics(Neighbors::Refresh::kNothing);
  for (ItemId item = 0; item < cells.catalog().size(); ++item) changes.removed_items.push_back(item);
}

void EngineParts::open_user_neighbors(bool rebuilding) {
  if (!reads_user_neighbors(settings)) {
    if (!rebuilding) return;
    for (TableTag tag : {TableTag::kUserNeighbors, TableTag::kUserNeighborsQueue}) tables.discard_stored(tag);
    return;
  }
  user_matrix.emplace(cells);
  user_neighbors.emplace(settings.neighbors, *user_matrix, tables, workers,
                         Neighbors::Tags{TableTag::kUserNeighbors, TableTag::kUserNeighborsQueue}, rebuilding);
  item_neighbors.set_spare_share(0.5);
  user_neighbors->set_spare_share(0.5);
  for (ItemId item = 0; rebuilding && item < user_matrix->links(); ++item) {
    for (const Cell& cell : user_matrix->newest(item)) user_neighbors->note(item, cell, +1);
    if (user_neighbors->noted() > 100'000) user_neighbors->update(Neighbors::Refresh::kNothing);
  }
}

void EngineParts::open_ncf(const EngineOptions& options) {
  if (settings.ncf.model == NcfModel::kOff) {
    Ncf::discard_stored(tables);
  } else {
    ncf.emplace(settings.ncf, tables, lessons);
  }
  const bool loses_training = (!ncf || ncf->is_fresh()) && manifest.bookmarks.erase(kTrainedBookmark) > 0;
  if (loses_training && !options.allow_discard) {
    throw UsageError(
        "these ncf.* settings would discard the model that `train` made. Give the settings that it was trained with, "
        "or confirm with --allow-discard");
  }
  if (!ncf) return;
  ncf->grow(lessons.item_count());
  if (!ncf->is_fresh() || cells.live_cells() == 0) return;
  if (options.notice)
    options.notice("the state has no NCF model of this shape; training a new one on the stored cells");
  ncf->train(1, [&](const EpochReport& report) {
    if (options.progress) options.progress("training NCF", report.users_done, report.users);
  });
}

void EngineParts::apply(const Batch& batch) {
  borrowed_user_matrix.reset();
  if (learns_to_rank()) {
    apply_and_learn(batch.events);
  } else {
    cells.apply(batch.events);
  }
  seq += batch.records;
  const bool every_round = settings.neighbor_pace == NeighborPace::kEveryRound;
  cells.tidy(every_round ? SIZE_MAX : kCellsPerTidying + 2 * batch.events.size(), every_round);
  finish_round(batch.events.size() > kEventsOfABacklog ? Neighbors::Refresh::kDueInBacklog : Neighbors::Refresh::kDue);
}

bool EngineParts::learns_to_rank() const {
  return followers && settings.recommend.model == RecommendModel::kBlend && !ownership.owned.empty();
}

void EngineParts::tidy() {
  borrowed_user_matrix.reset();
  cells.tidy(kCellsPerTidying, true);
  finish_round(Neighbors::Refresh::kDueInBacklog);
}

// The ranker must see a choice as a list would have: with all that came before it in the round, and nothing after.
void EngineParts::apply_and_learn(std::span<const Event> events) {
  std::size_t applied = 0, trending_at = 0, learning_at = 0, neighbors_at = 0;
  for (std::size_t at = 0; at < events.size(); ++at) {
    cells.apply(events.subspan(applied, at - applied));
    applied = at;
    const std::optional<Choice> choice = choice_in(events[at]);
    if (!choice) continue;
    const std::uint64_t position = seq + at;
    const auto is_due = [&](std::size_t& updated_at, std::size_t lag) {
      return at - updated_at > position / lag && std::exchange(updated_at, at) != at;
    };
    if (is_due(neighbors_at, kNeighborsLag)) update_neighbors(Neighbors::Refresh::kDueInBacklog);
    if (is_due(trending_at, kTrendingLag)) trending.update();
    const bool learns = is_due(learning_at, kLearningLag);
    if (learns) followers->update();
    train_ncf(learns ? kNoId : choice->user);
    recommender->learn(*choice);
    if (at >= kDenseExamples) at += std::min<std::size_t>(position / kEventsPerLongerInterval, kLongestInterval - 1);
  }
  cells.apply(events.subspan(applied));
}

std::optional<Choice> EngineParts::choice_in(const Event& event) {
  if (event.action != Action::kInteract || event.type == EventTypes::kDislike) return std::nullopt;
  if (event.time && cells.clock().is_late(*event.time)) return std::nullopt;
  const Choice choice{cells.find_user(event.user), cells.catalog().find(event.item), event.time};
  if (choice.user == kNoId || choice.item == kNoId || !cells.would_change(event)) return std::nullopt;
  return choice;
}

void EngineParts::finish_round(Neighbors::Refresh refresh) {
  update_statistics(settings.neighbor_pace == NeighborPace::kEveryRound ? Neighbors::Refresh::kAll : refresh);
  train_ncf();
  find_what_ended();
  if (exchange) exchange->note_round(changes.learned);
}

void EngineParts::train_ncf(UserId only) {
  if (!ncf) return;
  const std::vector<Example> examples = lessons.take_examples(tables, only);
  ncf->grow(lessons.item_count());
  ncf->learn(examples);
  if (exchange) changes.learned.insert(changes.learned.end(), examples.begin(), examples.end());
}

void EngineParts::update_statistics(Neighbors::Refresh refresh) {
  update_neighbors(refresh);
  trending.update();
  if (followers) followers->update();
}

void EngineParts::update_neighbors(Neighbors::Refresh refresh) {
  noted_cells_ = 0;
  item_neighbors.update(reads_item_neighbors(settings) ? refresh : Neighbors::Refresh::kNothing);
  if (user_neighbors) {
    user_matrix->update([this](ItemId item, const Cell& cell, int sign) { user_neighbors->note(item, cell, sign); });
    user_neighbors->update(refresh);
  }
}

// One event can end millions of cells, and the notes on them must not outgrow the memory budget.
void EngineParts::between_changes() {
  if (noted_cells_ > 100'000) update_statistics(Neighbors::Refresh::kDueLater);
}

// What was learned of the user goes too, even if the user is back before the round ends.
void EngineParts::user_erased(UserId user) {
  if (ncf) ncf->forget_user(user);
  if (ncf && exchange) exchange->note_forgotten(user);
}

void EngineParts::find_what_ended() {
  std::size_t seen = 0;
  for (UserId user : cells.emptied_users()) {
    if (++seen % 1024 == 0) tables.trim();
    if (cells.user(user).history.cell_count() > 0) continue;
    changes.users_without_cells.push_back(user);
    if (ncf) ncf->forget_user(user);
  }
  std::erase_if(changes.removed_items, [this](ItemId item) { return cells.catalog().eligible(item); });
  for (ItemId item : changes.removed_items) {
    if (ncf && cells.catalog().totals(item).users == 0) ncf->forget_item(item);
  }
}

void EngineParts::release_user(UserId user) {
  if (user_matrix && user < user_matrix->rows()) user_matrix->forget_name(user);
  cells.release_if_empty(user);
}

void EngineParts::release_item(ItemId item) {
  if (exchange) exchange->note_released(item);
  cells.release_item(item);
}

void EngineParts::end_round() {
  cells.end_round();
  changes.new_cells.clear();
  changes.learned.clear();
  changes.outdated_users.clear();
  changes.items_added = false;
  changes.users_without_cells.clear();
  changes.availability.clear();
  changes.removed_items.clear();
  tables.trim();
}

void EngineParts::item_added(ItemId /*item*/) {
  item_neighbors.grow();
  trending.grow();
  if (followers) followers->grow();
}

void EngineParts::item_expected(ItemId item) const {
  prefetch_line(&trending.everyone()[item]);
  prefetch_line(&trending.established()[item]);
}

void EngineParts::cell_changed(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
  ++noted_cells_;
  const History& history = cells.user(user).history;
  trending.note(history, before, after);
  if (rebuilding_) return;
  const ItemId item = before ? before->id : after->id;
  if (!before && !after->disliked()) {
    if (owns_user(user)) changes.new_cells.push_back({user, item});
    if (history.cell_count() == 1 && !cells.clock().is_late(after->time)) trending.note_first_choice(item);
  }
  if (after && cells.catalog().totals(item).users == 1) changes.items_added = true;
  if (!after && Evidence::may_be_seed(cells, history.recent(), *before)) changes.outdated_users.push_back(user);
  if (before && cells.catalog().totals(item).users == 0) changes.removed_items.push_back(item);
  if (user_matrix) user_matrix->note(user, item, after);
  if (ncf) lessons.note(user, before, after);
}

void EngineParts::recent_changed(UserId user, std::span<const Cell> recent, std::size_t at, int sign) {
  item_neighbors.note(user, recent[at], sign);
  if (followers) followers->note(recent, at, sign);
}

void EngineParts::availability_changed(const std::string& name, ItemId item) {
  changes.availability.push_back(name);
  if (item == kNoId) return;
  changes.items_added = true;
  changes.removed_items.push_back(item);
  item_neighbors.note_eligibility(item);
  trending.note_eligibility(item);
}

std::size_t EngineParts::resident_bytes() const {
  constexpr std::size_t kScratchPerItem = 16;  // Each worker's marks.
  std::size_t bytes = cells.catalog().index_bytes() + item_neighbors.resident_bytes() + trending.resident_bytes() +
                      workers.count() * kScratchPerItem * cells.catalog().size();
  if (borrowed_user_matrix) bytes += borrowed_user_matrix->resident_bytes();
  if (user_neighbors) bytes += user_matrix->resident_bytes() + user_neighbors->resident_bytes();
  if (exchange) bytes += exchange->resident_bytes();
  return bytes;
}

}  // namespace freshet
