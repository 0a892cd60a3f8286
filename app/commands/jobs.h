#pragma once

#include <functional>
#include <optional>

#include "app/cli/open_state.h"
#include "connectors/files/pair_reader.h"

// The parts of commands that the Python package calls too. They work on a state that stays open between calls.
namespace freshet {

// Opens `state` if it is not open yet. Nothing is changed until `after_reading` has returned.
ExitStatus replay_into(std::optional<OpenState>& state, const Arguments& arguments,
                       const std::function<void()>& after_reading);

void train_further(OpenState& state, const Arguments& arguments);

void predict_pairs(OpenState& state, PairReader& reader,
                   const std::function<void(const UserItem&, const Prediction&)>& visit);

// Visits the lists in the order of their ids.
void dump_lists(OpenState& state, const ListKey& kind, const std::function<void(const List&)>& visit);

}  // namespace freshet
