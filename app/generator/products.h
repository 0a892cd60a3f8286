#pragma once

#include <array>

#include "engine/events/event.h"

namespace freshet {

// The generated shop's products. Product N belongs to family N % kFamilies. Consecutive families form a department.
inline constexpr std::size_t kDepartments = 6, kFamiliesOfADepartment = 6;
inline constexpr std::size_t kFamilies = kDepartments * kFamiliesOfADepartment;

struct ProductFamily {
  std::string_view name;
  int price = 0;
  int lasts_days = 0;         // Days until the product is used up. 0 means that it is bought only once.
  std::size_t companion = 0;  // The family that is often bought with this one, as an index within the department.
  std::array<std::string_view, 3> kinds;
};

std::string department_name(std::size_t department);
const ProductFamily& family_of_product(std::size_t product);
std::string product_id(std::size_t product);
// The inverse of `product_id`. Returns nullopt for any other id.
std::optional<std::size_t> product_with_id(std::string_view id);
Money product_price(std::size_t product);
int product_stock(std::size_t product);
// Returns an event with a title, a tag, and the attributes department, family, brand, price, stock and ships_to.
Event describe_product(std::size_t product);

}  // namespace freshet
