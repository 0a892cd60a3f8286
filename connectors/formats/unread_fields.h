#pragma once

#include "connectors/formats/survey.h"

namespace freshet {

// What the fields that no setting reads can tell about a log.

// The plain name of a path's last step.
std::string last_name(const std::string& path);

// A condition for input.deleted, if a field tells inserts, updates and deletes apart.
std::optional<FilterCondition> deletes_in(const Survey& survey);
// A condition for input.filter, if a status tells of orders that came to nothing.
std::optional<FilterCondition> valid_orders_in(const Survey& survey);

// Shops call the line of an order an item too. Its id never repeats, while the product's does.
bool numbers_order_lines(const Survey& survey, const std::string& path);
bool names_products(const Survey& survey, const std::string& path);

}  // namespace freshet
