#pragma once

#include <span>

#include "engine/cells/books/statement.h"

namespace freshet {

struct SettledStatement {
  Booking booking;
  std::size_t former = 0;  // For a line, the index of the statement that held its booking until now, or else its own.
};

// Works out one user's order lines from their statements, which must be in order of time. docs/events.md has the rules.
// With `orders_expire`, a return that names an unknown order takes nothing from other orders, since its own order may
// have expired.
std::vector<SettledStatement> settle_statements(std::span<const Statement> statements, bool orders_expire);

}  // namespace freshet
