#pragma once

#include <span>

#include "engine/cells/books/statement.h"

namespace freshet {

struct SettledStatement {
  Booking booking;
  std::size_t former = 0;  // Of a line: the statement that has been its booked one until now, or else itself.
};

// Works out one user's lines from their statements, which are in order of time: docs/events.md has the rules. With
// `orders_expire`, an order that is not there may have been, so a return that names it takes nothing from another.
std::vector<SettledStatement> settle_statements(std::span<const Statement> statements, bool orders_expire);

}  // namespace freshet
