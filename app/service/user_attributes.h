#pragma once

#include <span>

#include "app/pipeline/pipeline.h"

namespace freshet {

// The metadata key for the checksum of the last --users file that was applied.
inline constexpr const char* kUsersKey = "users";

// Applies the rows of --users, which do not count as input records. It skips a file that was the last one applied,
// because a restart must not undo later `user` events.
void apply_user_attributes(std::span<const Event> rows, Engine& engine, Pipeline& pipeline);

}  // namespace freshet
