#include "engine/ranking/sources/content_source.h"

namespace freshet {

void ContentSource::propose(Evidence& evidence, Candidates& candidates) {
  // Within a filter the other sources find less, so content has to make up for them.
  constexpr std::size_t kWanted = 25, kWantedWithinAFilter = 100;
  if (evidence.scores_all() || evidence.content() == nullptr) return;
  const Eligibility& eligibility = evidence.eligibility;
  const std::size_t wanted = eligibility.restriction() != nullptr ? kWantedWithinAFilter : kWanted;
  candidates.propose(evidence.content()->find(eligibility, wanted), Reason::kAlike);
}

}  // namespace freshet
