#include "app/messages/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"

namespace freshet {

std::string format_table(TextRows rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [column](const auto& row) { return row[column].empty(); })) continue;
    for (std::vector<std::string>& row : rows) {
      row[column] = printable(row[column]);
      const auto letters = std::ranges::count_if(row[column], [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
      widths[column] = std::max<std::size_t>(widths[column], letters);
    }
  }
  std::string table;
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] > 0) table += fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    table.erase(table.find_last_not_of(' ') + 1);
    table += '\n';
  }
  return table;
}

}  // namespace freshet
