#pragma once

#include "connectors/formats/survey.h"

namespace freshet {

// What the fields that no setting reads can tell about a log.

// The plain name of a path's last step.
std::string last_name(const std::string& path);

// A condition for input.deleted, if a field tells inserts, updates and deletes apart.
std::optional<FilterCondition> deletes_in(const Survey& survey);
// Conditions for input.cancelled and input.filter, by their setting, if a status tells of orders that came to nothing
// and neither setting tests it yet.
std::map<std::string, FilterCondition> void_orders_in(const Survey& survey, const InputSettings& settings);
// The type of rows that have an order or a quantity but no type: `return` if each has a refund's id, else `purchase`.
std::string type_of_order_lines(const Survey& survey);
// The first field whose plain name is one of these, and that holds an amount other than 0.
std::optional<std::string> amounts_named(const Survey& survey, std::initializer_list<std::string_view> names);

// Whether the values count the lines of each order, as 1, 2, 3 or 10, 20, 30 do.
bool counts_order_lines(const Survey& survey, const std::string& path);
// Shops call the line of an order an item too. Its id counts the order's lines, or never repeats.
bool numbers_order_lines(const Survey& survey, const std::string& path);
bool names_products(const Survey& survey, const std::string& path);

}  // namespace freshet
