#include "engine/ranking/sources/sequence_source.h"

namespace freshet {

void SequenceSource::propose(Evidence& evidence, Candidates& candidates) {
  if (const SequenceSearch* search = evidence.sequence()) candidates.propose_allowed(search->found(), Reason::kTaste);
}

}  // namespace freshet
