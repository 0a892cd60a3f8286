#pragma once

#include "app/service/stored_progress.h"

namespace freshet {

// The values of --accept-gap, --accept-new-input and --rewind.
struct InputOverrides {
  std::string accept_gap, accept_new_input;  // Each is a DataLossCondition's code, or empty.
  std::optional<Time> rewind;
};

struct InputStart {
  InputProgress progress;  // For every partition of the topics.
  Offsets ends;
};

// Finds where to resume reading. Throws FatalError, with the cause and the code that accepts it, if records would be
// missed or the topics are not the ones that the state has read.
InputStart find_input_start(Broker& broker, const std::vector<std::string>& topics, const CheckpointMetadata& metadata,
                            const InputOverrides& overrides);

}  // namespace freshet
