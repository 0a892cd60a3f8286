#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "connectors/formats/input_settings.h"

namespace freshet {

// Which column of a delimited file holds what.
struct Columns {
  static constexpr std::size_t kNoColumn = SIZE_MAX;

  Columns() = default;
  // Matches the names with the settings, or else with the common names.
  Columns(std::vector<std::string> column_names, const InputSettings& settings, Content content);

  bool has(Field field) const { return !of_field[field].empty(); }
  // The column whose cell tells a row from a header: the item's, or else the first of the fields that the file has.
  std::size_t key_column() const;

  std::vector<std::string> names;
  // The first of these columns that is filled gives the field.
  std::array<std::vector<std::size_t>, kFieldCount> of_field;
  std::array<bool, kFieldCount> has_rivals{};  // If set, the filled columns of the field must agree.
  std::vector<std::string> context_names;      // For each column of the context, all of which count.
  std::vector<std::pair<std::size_t, FilterCondition>> filter, deleted, cancelled;
  // A column that the file lacks has the index kNoColumn here.
  std::vector<std::pair<std::size_t, FilterCondition>> erasure;
  std::size_t row_id = kNoColumn;  // Of a change stream.
  std::vector<std::size_t> fill_down;
  // If a path goes on into a cell: the settings that read a row as an object with these names as its keys.
  std::optional<InputSettings> as_json;
  // The fields that are read from columns of their own names, for want of those that the settings name.
  std::vector<Field> stand_ins;
  // Whether the fields without which no row makes sense are all named, if only ambiguously.
  bool names_the_ids = false;
  // Why rows cannot be read with these columns, and the setting that mends it; empty if they can.
  std::string problem;
};

}  // namespace freshet
