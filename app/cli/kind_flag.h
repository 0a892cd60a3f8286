#pragma once

#include "engine/answers/list.h"

namespace freshet {

// Parses --kind into a key without an id. Returns nullopt if the text is one of `others`. Throws UsageError.
std::optional<ListKey> kind_flag(const std::string& text, const std::vector<std::string>& others = {});

}  // namespace freshet
