#pragma once

#include "engine/answers/list.h"

namespace freshet {

// The kind of list that --kind names, as a key without an id; nothing for one of `others`. Throws UsageError.
std::optional<ListKey> kind_flag(const std::string& text, const std::vector<std::string>& others = {});

}  // namespace freshet
