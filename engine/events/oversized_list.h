#pragma once

#include <string_view>

namespace freshet {

// The only member of a catalogue's list that was too long to store. Such an item meets no condition that reads the
// attribute. If the attribute were simply missing, `'DE' NOT IN banned_in` would let the item through.
inline constexpr std::string_view kOversizedList = "(too long)";

}  // namespace freshet
