#include "engine/ranking/sources/transition_source.h"

namespace freshet {

namespace {

const std::array<LinkFeatures::OfSum, 7> kMoreTransitionSums = {{{"next_of_last", Signals::kNextOfLast, 200, 0.33F},
                                                                 {"before_last", Signals::kBeforeLast, 200, 0.33F},
                                                                 {"after_second", Signals::kAfterSecond, 200, 0.33F},
                                                                 {"near", Signals::kNear, 30, 0.33F},
                                                                 {"near_seeds", Signals::kLinks, 1, 0.4F},
                                                                 {"near_users", Signals::kNearUsers, 3, 0.33F},
                                                                 {"next_recent", Signals::kNextRecent, 200, 0.33F}}};

}  // namespace

TransitionSource::TransitionSource(FeatureSchema& schema)
    : features_(schema,
                {{{"after_last", Signals::kAfterLast, 200, 0.33F, 0.5F},
                  {"after_recent", Signals::kAfterRecent, 200, 0.33F, 1},
                  {"before_recent", Signals::kBeforeRecent, 200, 0.33F, 0}}},
                "after_share", "best_after") {
  std::ranges::transform(kMoreTransitionSums, more_.begin(),
                         [&schema](const LinkFeatures::OfSum& sum) { return schema.add(sum.name); });
}

void TransitionSource::propose(const ListRequest& request, Candidates& candidates) {
  request.signals.add_transitions();
  candidates.propose_strongest(request.signals, Signals::kAfterRecent,
                               std::max<std::size_t>(40, request.view.settings.recommend.k), Reason::kChosenAfter);
}

void TransitionSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  features_.describe(request.signals, Reason::kChosenAfter, candidates, table);
  for (std::size_t at = 0; at < more_.size(); ++at) {
    const LinkFeatures::OfSum& sum = kMoreTransitionSums[at];
    float* const column = table.add_column(more_[at]);
    std::ranges::transform(candidates.items(), column,
                           [&](ItemId item) { return request.signals.sums_of(item)[sum.sum]; });
    table.take_logs(column, 1, sum.gain, sum.scale, 0);
  }
}

}  // namespace freshet
