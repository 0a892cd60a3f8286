#pragma once

#include <string_view>

namespace freshet {

// Guesses the built-in type for a name such as `product_viewed`. Returns `ignore` if the event undoes or merely
// displays something, and an empty string if there is no good guess. `name` must come from EventTypes::spelling.
std::string_view guess_type(std::string_view name);
// Whether `guess_type` has returned a type whose events name an item.
bool is_guess_with_item(std::string_view guess);

}  // namespace freshet
