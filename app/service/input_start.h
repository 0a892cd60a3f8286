#pragma once

#include "app/service/bookmarks.h"

namespace freshet {

// What the operator has asked for or accepted, by the flags of the same names.
struct InputChoices {
  std::string accept_gap, accept_new_input;  // Each the code of a Mishap, or empty.
  std::optional<Time> rewind;
};

struct InputStart {
  InputBookmark progress;  // For every partition of the topics.
  Offsets ends;
};

// Where to carry on reading. Throws FatalError, with the cause and the code that accepts it, if records would be missed
// or the topics are not the ones that the state has read.
InputStart find_input_start(Broker& broker, const std::vector<std::string>& topics, const Bookmarks& bookmarks,
                            const InputChoices& choices);

}  // namespace freshet
