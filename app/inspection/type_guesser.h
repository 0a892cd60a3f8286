#pragma once

#include <string_view>

namespace freshet {

// The built-in type that a name such as `product_viewed` speaks of. `ignore` if it undoes or only shows something, and
// empty if there is no telling. The name is as EventTypes::spelling gives it.
std::string_view guess_type(std::string_view name);

}  // namespace freshet
