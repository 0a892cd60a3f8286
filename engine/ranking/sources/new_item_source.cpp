#include "engine/ranking/sources/new_item_source.h"

namespace freshet {

void NewItemSource::propose(Evidence& evidence, Candidates& candidates) {
  candidates.propose(evidence.view.trending.newcomers(), Reason::kNew);
}

}  // namespace freshet
