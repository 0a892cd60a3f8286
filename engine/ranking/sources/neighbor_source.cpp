#include "engine/ranking/sources/neighbor_source.h"

namespace freshet {

NeighborSource::NeighborSource(FeatureSchema& schema)
    : features_(schema,
                {{"similar_now", Signals::kSimilarNow, 10, 0.33F, 0.5F},
                 {"similar_lately", Signals::kSimilarLately, 10, 0.25F, 0.5F},
                 {"similar_votes", Signals::kVotes, 1, 0.33F, 0}},
                "similar_share", "best_similar") {}

void NeighborSource::propose(const ListRequest& request, Candidates& candidates) {
  request.signals.add_item_neighbors();
  candidates.propose_strongest(
      request.signals, Signals::kSimilarLately,
      std::max<std::size_t>(request.signals.seeds().size() < kSeeds ? 30 : 10, request.view.settings.recommend.k),
      Reason::kSimilar);
}

void NeighborSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  features_.describe(request.signals, Reason::kSimilar, candidates, table);
}

}  // namespace freshet
