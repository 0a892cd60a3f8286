#pragma once

#include <functional>
#include <optional>

#include "app/cli/open_state.h"
#include "connectors/files/pair_reader.h"

// The work of those commands that the Python package offers too, on a state that stays open between them.
namespace freshet {

// Opens the state unless it is open. Nothing is changed before `after_reading` has returned.
ExitStatus replay_into(std::optional<OpenState>& state, const Arguments& arguments,
                       const std::function<void()>& after_reading);

void train_further(OpenState& state, const Arguments& arguments);

void predict_pairs(OpenState& state, PairReader& reader,
                   const std::function<void(const UserItem&, const Prediction&)>& visit);

// Sorted by id.
void dump_lists(OpenState& state, const ListKey& kind, const std::function<void(const List&)>& visit);

}  // namespace freshet
