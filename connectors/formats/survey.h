#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/formats/envelope.h"

namespace freshet {

// What a sample holds, before any of it has a meaning.
class Survey {
 public:
  enum Naming { kJsonPaths, kHeader, kPositions };

  struct Values {
    std::vector<std::string> texts;  // Several of one row, if the path goes through an array.
    std::vector<std::size_t> rows;   // That have one.
  };

  // Ids of input.missing count as no value, and of a change stream only the rows are surveyed.
  Survey(Naming how, const InputSettings& settings);

  // Each starts a row. JSON inside a string or a cell gets paths of its own.
  void add_record(std::string_view json);
  void add_cells(const std::vector<std::string>& columns, const std::vector<RawValue>& cells);
  // To the last row.
  void add_json(std::string_view json, const std::string& path);
  void add(const std::string& path, std::string_view value);

  const Values& at(const std::string& path) const;
  std::size_t distinct_at(const std::string& path) const;
  // Whether this is a path, or the start of one.
  bool holds(const std::string& path) const;
  // The columns that have no value in any row.
  std::vector<std::string> blank_columns() const;
  // Whether the path is a column or a top-level key, where common names are found.
  bool is_top_level(const std::string& path) const;

  Naming naming;
  std::vector<std::string> paths;  // As they first appear.
  std::size_t rows = 0;

 private:
  std::vector<std::string> missing_, columns_;
  std::unique_ptr<Envelope> envelope_;
  std::map<std::string, Values> values_;
};

}  // namespace freshet
