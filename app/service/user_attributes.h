#pragma once

#include <span>

#include "app/pipeline/pipeline.h"

namespace freshet {

// Holds the checksum of the file of users that was applied last.
inline constexpr const char* kUsersKey = "users";

// Applies the rows of --users, in rounds of no records. The file that was applied last is passed over: a restart must
// neither undo what events have said since, nor bring back a user who was erased.
void apply_user_attributes(std::span<const Event> rows, Engine& engine, Pipeline& pipeline);

}  // namespace freshet
