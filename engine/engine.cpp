// Rounds and checkpoints. engine_queries.cpp answers questions.
#include "engine/engine.h"

#include "engine/publishing/publisher.h"
#include "engine/retraining.h"

namespace freshet {

Engine::Engine(const EngineSettings& settings, Store& store, Workers& workers, const EngineOptions& options) {
  if (settings.ncf.model == NcfModel::kOff &&
      (settings.recommend.model == RecommendModel::kNcf || settings.publishes(ListKind::kEmbeddingNeighbors))) {
    throw UsageError("recommend.model=ncf and embedding_neighbors need an NCF model, but ncf.model is off");
  }
  notice_ = options.notice;
  const OpeningPlan plan = plan_opening(settings, store, options);
  if (plan.from_format_1) {
    // Its ranker may have learned from rounds that no list ever saw. The other two records say what waited to be
    // published, which is now everything.
    for (const TableTag tag : {TableTag::kRanker, TableTag::kRecommendationsFeed, TableTag::kPublisher})
      Tables(store).discard_stored(tag);
  }
  parts_ = std::make_unique<EngineParts>(settings, store, workers, options, plan);
  publisher_ = std::make_unique<Publisher>(*parts_);
  retraining_ = std::make_unique<Retraining>(*parts_, options.memory_bytes);
  parts_->tables.set_memory(options.memory_bytes, [this] {
    return parts_->resident_bytes() + publisher_->resident_bytes() + retraining_->resident_bytes();
  });
  publisher_->let_go_unpublished();
  parts_->end_round();
  if (plan.lists_changed) retraining_->learn_if_untaught(options.progress);
  if (plan.lists_changed) {
    bookmarks().erase(kOutputBookmark);
    publisher_->republish_all();
  }
}

Engine::~Engine() = default;

std::optional<SettingValues> Engine::stored_settings(const Store& store) {
  const std::optional<Manifest> manifest = Manifest::read(store);
  return manifest ? std::optional(manifest->settings) : std::nullopt;
}

void Engine::apply(const Batch& batch, ListSink& sink) {
  parts_->apply(batch);
  publisher_->publish_round(parts_->own_events(batch), sink);
  parts_->end_round();
}

bool Engine::needs_upkeep() const { return !parts_->cells.is_tidy() || retraining_->is_due(); }

void Engine::upkeep_step(ListSink& sink) {
  if (!parts_->cells.is_tidy()) {
    parts_->tidy();
    publisher_->publish_round(0, sink);
    parts_->end_round();
  } else if (retraining_->step()) {
    publisher_->republish_recommendations();
    if (notice_) notice_("much of the input came out of order, so the blend was trained again in the order of time");
  }
}

void Engine::begin_sweep() {
  // Bounded, so that the sweep ends and lists have their turn again.
  constexpr std::size_t kUpkeepStepsPerSweep = 256;
  upkeep_steps_ = kUpkeepStepsPerSweep;
  publisher_->begin_sweep();
}

bool Engine::sweep_step(ListSink& sink) {
  parts_->tables.trim();
  const bool keeps_up = upkeep_steps_ > 0 && needs_upkeep();
  if (keeps_up) {
    --upkeep_steps_;
    upkeep_step(sink);
  }
  return publisher_->sweep_step(sink) || keeps_up;
}

bool Engine::settled() const { return publisher_->waiting() == 0 && !needs_upkeep(); }

void Engine::settle(ListSink& sink) {
  while (needs_upkeep()) upkeep_step(sink);
  do {
    publisher_->settle(sink);
  } while (publisher_->waiting() > 0);
}

void Engine::republish_all() { publisher_->republish_all(); }

void Engine::republish(std::span<const ListKey> keys, ListSink& sink) { publisher_->republish(keys, sink); }

void Engine::checkpoint() { parts_->tables.checkpoint(); }

Bookmarks& Engine::bookmarks() { return parts_->manifest.bookmarks; }

std::optional<std::uint64_t> Engine::unpurged_erasures() const {
  const std::uint64_t erasures = parts_->cells.erasures();
  return erasures > parts_->manifest.purged_erasures ? std::optional(erasures) : std::nullopt;
}

void Engine::erasures_purged(std::uint64_t erasures) { parts_->manifest.purged_erasures = erasures; }

EngineStats Engine::stats() const {
  const Interactions& cells = parts_->cells;
  return {parts_->seq,
          cells.live_users(),
          cells.catalog().live_items(),
          cells.live_cells(),
          cells.clock().newest(),
          publisher_->waiting(),
          publisher_->choices(),
          publisher_->hits(),
          parts_->tables.resident_bytes(),
          parts_->tables.cached_bytes(),
          cells.too_old()};
}

const EngineSettings& Engine::settings() const { return parts_->settings; }

EngineParts& Engine::parts() { return *parts_; }

}  // namespace freshet
