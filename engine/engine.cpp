// Rounds and checkpoints. engine_queries.cpp answers questions.
#include "engine/engine.h"

#include <fmt/format.h>

#include "engine/publishing/publisher.h"

namespace freshet {

Engine::Engine(const EngineSettings& settings, Store& store, Workers& workers, const EngineOptions& options) {
  if (settings.ncf.model == NcfModel::kOff &&
      (settings.recommend.model == RecommendModel::kNcf || settings.publishes(ListKind::kEmbeddingNeighbors))) {
    throw UsageError("recommend.model=ncf and embedding_neighbors need an NCF model, but ncf.model is off");
  }
  notice_ = options.notice;
  const OpeningPlan plan = plan_opening(settings, store, options);
  parts_ = std::make_unique<EngineParts>(settings, store, workers, options, plan);
  publisher_ = std::make_unique<Publisher>(*parts_);
  parts_->tables.set_memory(options.memory_bytes,
                            [this] { return parts_->resident_bytes() + publisher_->resident_bytes(); });
  publisher_->let_go_unpublished();
  parts_->end_round();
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
  const std::uint64_t cells_before = parts_->cells.live_cells();
  parts_->apply(batch);
  if (const std::uint64_t cells = parts_->cells.live_cells();
      notice_ && settings().window > 0 && 2 * cells + 100 < cells_before) {
    notice_(fmt::format("{} of {} cells ended in one round. The window counts back from the newest event of any type",
                        cells_before - cells, cells_before));
  }
  publisher_->publish_round(parts_->own_events(batch), sink);
  parts_->end_round();
}

void Engine::begin_sweep() { publisher_->begin_sweep(); }

bool Engine::sweep_step(ListSink& sink) {
  parts_->tables.trim();
  return publisher_->sweep_step(sink);
}

bool Engine::settled() const { return publisher_->waiting() == 0; }

void Engine::settle(ListSink& sink) { publisher_->settle(sink); }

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
          cells.newest_time(),
          publisher_->waiting(),
          publisher_->choices(),
          publisher_->hits(),
          parts_->tables.resident_bytes(),
          parts_->tables.cached_bytes()};
}

const EngineSettings& Engine::settings() const { return parts_->settings; }

EngineParts& Engine::parts() { return *parts_; }

}  // namespace freshet
