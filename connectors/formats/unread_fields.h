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

// Whether the values count the lines of each order, as 1, 2, 3 or 10, 20, 30 do.
bool counts_order_lines(const Survey& survey, const std::string& path);
// Shops call the line of an order an item too. Its id counts the order's lines, or never repeats.
bool numbers_order_lines(const Survey& survey, const std::string& path);
bool names_products(const Survey& survey, const std::string& path);

}  // namespace freshet
