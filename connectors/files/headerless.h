#pragma once

#include <string>
#include <vector>

#include "connectors/formats/fields.h"
#include "engine/events/event_types.h"

namespace freshet {

using Cells = std::vector<std::string>;

// What the first rows of a file say about a table in which no header was recognised.
struct TableShape {
  enum TopRow { kData, kPerhapsHeader, kHeader };

  std::size_t top = 0;  // The first row that is as wide as most.
  std::size_t width = 0;
  TopRow top_row = kData;
  Cells names;  // Of the columns, if their values leave no doubt.
};

// There must be a row.
TableShape guess_table_shape(const std::vector<Cells>& rows, const EventTypes& types, Content content);

bool has_digit(std::string_view text);
// A line such as `#12,a,5` is data.
bool is_comment_line(std::string_view text);

}  // namespace freshet
