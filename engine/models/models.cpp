#include "engine/models/models.h"

namespace freshet {

Models::Models(const EngineSettings& settings, const std::uint64_t& seq, Cells& cells, Tables& tables, Workers& workers,
               bool rebuilding)
    : settings_(settings),
      cells_(cells),
      scenarios_(settings),
      item_neighbors_(settings, cells, tables, workers, rebuilding),
      trending_(cells, settings.recommend.trending_half_life, tables, rebuilding),
      order_pairs_(cells, tables, rebuilding),
      popularity_(cells, tables, rebuilding),
      field_weights_(cells.catalog(), tables, rebuilding),
      arrivals_(tables),
      feedback_(cells, settings.neighbors.min_support, tables),
      exploration_(tables),
      all_{&trending_, &order_pairs_, &popularity_, &field_weights_, &arrivals_, &feedback_} {
  configure(rebuilding);
  // The transition counts, NCF and the sequence model each start a job. The sequence model's may outlast the update,
  // so it must not stand in the queue before the other two.
  if (keeps_recommendation_models(settings)) {
    all_.push_back(&transitions_.emplace(cells, settings.neighbors.min_support, tables, workers, rebuilding));
  } else if (rebuilding) {
    tables.discard_stored(TableTag::kTransitionCounts);
  }
  if (settings.ncf.model != NcfModel::kOff) {
    all_.push_back(&ncf_.emplace(settings.ncf, cells, tables, workers));
  } else {
    Ncf::discard_stored(tables);
  }
  if (keeps_recommendation_models(settings) && settings.recommend.sources.contains(BlendSource::kSequence)) {
    all_.push_back(&sequence_.emplace(settings.sequence, cells, tables, workers));
  } else {
    SequenceModel::discard_stored(tables);
  }
  // The neighbours come last, so that workers whose jobs have ended can help to rank them.
  all_.push_back(&item_neighbors_);
  if (reads_user_neighbors(settings)) {
    all_.push_back(&user_neighbors_.emplace(settings, cells, tables, workers, rebuilding));
  } else if (rebuilding) {
    UserNeighborModel::discard_stored(tables);
  }
  view_.emplace(View{settings, seq, cells, item_neighbors(), user_neighbors(), transitions_ ? &*transitions_ : nullptr,
                     trending_, ncf(), scenarios_, order_pairs_, popularity_, field_weights_, sequence(), arrivals_,
                     feedback_, exploration_, wall_clock_});
}

void Models::configure(bool rebuilding) {
  if (settings_.trains_ranker_only) return;
  popularity_.configure(scenarios_, rebuilding);
  cells_.configure(scenarios_, popularity_.kinds());
}

void Models::reconfigure() {
  scenarios_ = Scenarios(settings_);
  configure(false);
}

}  // namespace freshet
