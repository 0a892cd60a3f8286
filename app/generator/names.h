#pragma once

#include <string>

namespace freshet {

inline constexpr std::size_t kGenres = 12;

// Different numbers get different names.
std::string generated_user(std::size_t number);
std::string generated_item(std::size_t number);
std::string generated_title(std::size_t number);
// Item N is of genre N % kGenres.
std::string generated_genre(std::size_t genre);

}  // namespace freshet
