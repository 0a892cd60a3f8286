#include "connectors/files/headerless.h"

#include <algorithm>
#include <map>

#include "connectors/formats/event_builder.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

bool is_number_cell(const std::string& cell) { return has_digit(cell) && std::ranges::none_of(cell, is_letter); }
bool has_number_cell(const Cells& row) { return std::ranges::any_of(row, is_number_cell); }

// A small number is more likely a rating, a count or an id.
bool is_time_cell(const std::string& cell) {
  return std::max(parse_time(cell, DateStyle::kDayFirst), parse_time(cell, DateStyle::kMonthFirst)) > 3653 * kDay;
}

Cells names_by_position(const Cells& row, const EventTypes& types) {
  if (row.size() == 2) return {"user", "item"};
  if (row.size() == 3 && is_time_cell(row[2])) return {"user", "item", "time"};
  if (row.size() < 3 || row.size() > 4 || (row.size() == 4 && !is_time_cell(row[3]))) return {};
  const bool rated = parse_rating(row[2]).has_value();
  if (!rated && (row[2].empty() || !types.canonical(row[2]))) return {};
  Cells names = {"user", "item", rated ? "rating" : "type", "time"};
  names.resize(row.size());
  return names;
}

// The names that at least half of the rows bear out.
Cells likeliest_names(const std::vector<Cells>& rows, std::size_t width, const EventTypes& types) {
  std::map<Cells, std::size_t> votes;
  std::size_t voters = 0;
  for (const Cells& row : rows) {
    if (row.size() != width) continue;
    ++votes[names_by_position(row, types)];
    ++voters;
  }
  for (const auto& [names, count] : votes) {
    if (!names.empty() && 2 * count >= voters) return names;
  }
  return {};
}

TableShape::TopRow judge_top_row(const std::vector<Cells>& rows, const EventTypes& types, Content content) {
  const Cells& row = rows[0];
  if (has_number_cell(row)) return TableShape::kData;
  const auto below = rows.begin() + 1;
  const bool wordy = std::ranges::none_of(row, has_digit), alone = below == rows.end();
  if (wordy && !alone && std::all_of(below, rows.end(), has_number_cell)) return TableShape::kHeader;
  // No column's name comes up again among its values, and a column of types has none for its name.
  const auto goes_on_below = [&](std::size_t column) {
    return std::any_of(below, rows.end(), [&](const Cells& each) {
      if (each.size() <= column || each == row || row[column].empty() || each[column].empty()) return false;
      return each[column] == row[column] || (types.canonical(row[column]) && types.canonical(each[column]));
    });
  };
  for (std::size_t column = 0; content == Content::kEvents && column < row.size(); ++column) {
    if (goes_on_below(column) && !common_meaning(row[column], content)) return TableShape::kData;
  }
  const auto all_numbers = [](const Cells& each) { return std::ranges::all_of(each, is_number_cell); };
  const auto names_a_field = [content](const std::string& cell) {
    const std::optional<NameMeaning> meaning = common_meaning(cell, content);
    return meaning && meaning->rank < 3 && meaning->field <= kDateField;
  };
  if ((!alone && std::all_of(below, rows.end(), all_numbers)) || std::ranges::any_of(row, names_a_field))
    return TableShape::kPerhapsHeader;
  const bool reads_as_data =
      content != Content::kEvents || (row.size() == 2 ? !wordy : !names_by_position(row, types).empty());
  return reads_as_data ? TableShape::kData : TableShape::kPerhapsHeader;
}

}  // namespace

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

bool is_comment_line(std::string_view text) {
  return text == "#" || text.starts_with("# ") || text.starts_with("##") || text.starts_with("//") ||
         text.starts_with("```");
}

TableShape guess_table_shape(const std::vector<Cells>& rows, const EventTypes& types, Content content) {
  const auto commonness = [&rows](const Cells& row) {
    return std::pair(row.size() > 1 ? std::ranges::count(rows, row.size(), &Cells::size) : 0, row.size());
  };
  TableShape shape;
  shape.width = std::ranges::max(rows, {}, commonness).size();
  while (rows[shape.top].size() < shape.width) ++shape.top;
  std::vector<Cells> table(rows.begin() + static_cast<std::ptrdiff_t>(shape.top), rows.end());
  table.erase(std::remove(table.begin() + 1, table.end(), Cells()), table.end());
  shape.top_row = judge_top_row(table, types, content);
  if (shape.top_row != TableShape::kData || shape.width < 2) return shape;
  if (content == Content::kCatalogue) {
    shape.names = {"item", "title", "tags"};
  } else {
    shape.names = content == Content::kPairs ? Cells{"user", "item"} : likeliest_names(rows, shape.width, types);
  }
  return shape;
}

}  // namespace freshet
