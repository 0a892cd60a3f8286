#include "engine/ranking/sources/transition_source.h"

namespace freshet {

TransitionSource::TransitionSource(FeatureSchema& schema)
    : features_(schema,
                {{"after_last", Signals::kAfterLast, 200, 0.33F, 0.5F},
                 {"after_recent", Signals::kAfterRecent, 200, 0.33F, 1},
                 {"before_recent", Signals::kBeforeRecent, 200, 0.33F, 0},
                 {"next_of_last", Signals::kNextOfLast, 200, 0.33F},
                 {"before_last", Signals::kBeforeLast, 200, 0.33F},
                 {"after_second", Signals::kAfterSecond, 200, 0.33F},
                 {"near", Signals::kNear, 30, 0.33F},
                 {"near_seeds", Signals::kLinks, 1, 0.4F},
                 {"near_users", Signals::kNearUsers, 3, 0.33F},
                 {"next_recent", Signals::kNextRecent, 200, 0.33F}},
                "after_share", "best_after") {}

void TransitionSource::propose(const ListRequest& request, Candidates& candidates) {
  request.signals.add_transitions();
  candidates.propose_strongest(request.signals, Signals::kAfterRecent,
                               std::max<std::size_t>(40, request.view.settings.recommend.k), Reason::kChosenAfter);
}

void TransitionSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  features_.describe(request.signals, Reason::kChosenAfter, candidates, table);
}

}  // namespace freshet
