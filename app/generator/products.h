#pragma once

#include <array>

#include "engine/events/event.h"

namespace freshet {

// The generated shop's range. Product N is of family N % kFamilies, and a department is a run of families.
inline constexpr std::size_t kDepartments = 6, kFamiliesOfADepartment = 6;
inline constexpr std::size_t kFamilies = kDepartments * kFamiliesOfADepartment;

struct ProductFamily {
  std::string_view name;
  int price = 0;
  int lasts_days = 0;         // Until it is used up. 0: it is bought once.
  std::size_t companion = 0;  // The family of its department that is bought with it.
  std::array<std::string_view, 3> kinds;
};

std::string department_name(std::size_t department);
const ProductFamily& family_of_product(std::size_t product);
std::string product_id(std::size_t product);
// Nothing for an id that `product_id` does not give.
std::optional<std::size_t> product_with_id(std::string_view id);
Money product_price(std::size_t product);
int product_stock(std::size_t product);
// With a title, a tag, and the attributes department, family, brand, price, stock and ships_to.
Event describe_product(std::size_t product);

}  // namespace freshet
