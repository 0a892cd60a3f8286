#include "engine/ranking/sources/repeat_source.h"

namespace freshet {

void RepeatSource::propose(Evidence& evidence, Candidates& candidates) {
  constexpr std::size_t kNewest = 30, kMostRepeated = 60;  // These cover one large order, and a household's staples.
  const std::span<const OwnItems::Own> all = evidence.own_items().newest_first();
  if (all.empty()) return;
  items_.clear();
  const std::size_t newest = std::min(kNewest, all.size());
  for (const OwnItems::Own& own : all.first(newest)) items_.push_back(own.cell->id);
  const auto strength = [older = all.data() + newest](std::size_t at) {
    return older[at].times > 1 ? older[at].this_year : 0;
  };
  for (const std::size_t at : top_.find(all.size() - newest, kMostRepeated, strength))
    items_.push_back(all[newest + at].cell->id);
  candidates.propose_allowed(items_, Reason::kAgain);
}

}  // namespace freshet
