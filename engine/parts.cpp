#include "engine/parts.h"

namespace freshet {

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
  if (loses_training && !options.allow_discard && !options.allow_new_model) {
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
  if (followers && !ownership.owned.empty()) learn_to_rank(batch);
  seq += batch.records;
  cells.apply(batch.events);
  update_statistics(settings.neighbor_pace == NeighborPace::kEveryRound ? Neighbors::Refresh::kAll
                                                                        : Neighbors::Refresh::kDue);
  const std::vector<Example> examples = lessons.take_examples(tables);
  if (ncf) {
    ncf->grow(lessons.item_count());
    ncf->learn(examples);
  }
  find_what_ended();
  if (exchange) exchange->note_round(examples);
}

// The ranker must see a choice as it looked before it was made.
void EngineParts::learn_to_rank(const Batch& batch) {
  const std::span<const Event> events = batch.events;
  const std::size_t wanted = recommender->lessons_wanted(events.size(), own_events(batch));
  std::vector<Choice> choices;
  std::set<std::pair<std::string_view, ItemId>> chosen;
  for (std::size_t lesson = 0; lesson < wanted; ++lesson) {
    const Event& event = events[lesson * events.size() / wanted];
    const ItemId item = cells.catalog().find(event.item);
    if (event.action != Action::kInteract || item == kNoId || event.type == EventTypes::kDislike) continue;
    if (!cells.would_change(event) || !chosen.emplace(event.user, item).second) continue;
    choices.push_back({cells.find_user(event.user), item, event.time});
  }
  recommender->learn(choices);
}

void EngineParts::update_statistics(Neighbors::Refresh refresh) {
  noted_cells_ = 0;
  item_neighbors.update(reads_item_neighbors(settings) ? refresh : Neighbors::Refresh::kNothing);
  if (user_neighbors) {
    user_matrix->update([this](ItemId item, const Cell& cell, int sign) { user_neighbors->note(item, cell, sign); });
    user_neighbors->update(refresh);
  }
  trending.update();
  if (followers) followers->update();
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

void EngineParts::release(UserId user) {
  if (user_matrix) user_matrix->forget_name(user);
  cells.release_if_empty(user);
}

void EngineParts::end_round() {
  cells.end_round();
  changes.new_cells.clear();
  changes.users_without_cells.clear();
  changes.availability.clear();
  changes.removed_items.clear();
  tables.trim();
}

void EngineParts::item_added(ItemId /*item*/) {
  trending.grow();
  if (followers) followers->grow();
}

void EngineParts::item_expected(ItemId item) const { trending.prefetch_row(item); }

void EngineParts::cell_changed(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
  ++noted_cells_;
  if (after) trending.count(*after, +1);
  if (before) trending.count(*before, -1);
  if (rebuilding_) return;
  const ItemId item = before ? before->id : after->id;
  if (!before && !after->disliked()) {
    if (owns_user(user)) changes.new_cells.push_back({user, item});
    if (cells.user(user).history.cell_count() == 1) trending.note_first_choice(item);
  }
  if (before && cells.catalog().totals(item).users == 0) changes.removed_items.push_back(item);
  if (user_matrix) user_matrix->note(user, item, after);
  if (ncf) lessons.note(user, before, after);
}

void EngineParts::recent_changed(UserId user, std::span<const Cell> recent, std::size_t at, int sign) {
  item_neighbors.note(user, recent[at], sign);
  if (followers) followers->note(recent, at, sign);
}

void EngineParts::availability_changed(ItemId item) {
  changes.availability.push_back(item);
  changes.removed_items.push_back(item);
  item_neighbors.note_eligibility(item);
  trending.note_eligibility(item);
}

std::size_t EngineParts::resident_bytes() const {
  constexpr std::size_t kScratchPerItem = 16;  // Each worker's marks.
  std::size_t bytes = cells.catalog().index_bytes() + item_neighbors.resident_bytes() +
                      workers.count() * kScratchPerItem * cells.catalog().size();
  if (borrowed_user_matrix) bytes += borrowed_user_matrix->resident_bytes();
  if (user_neighbors) bytes += user_matrix->resident_bytes() + user_neighbors->resident_bytes();
  if (exchange) bytes += exchange->resident_bytes();
  return bytes;
}

}  // namespace freshet
