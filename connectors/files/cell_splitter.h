#pragma once

#include <string>
#include <vector>

#include "connectors/formats/event_builder.h"

namespace freshet {

// Splits a row of a delimited file. Spaces around a cell are dropped, and quotes are read as in RFC 4180, except in
// files separated by `::`, which have none. A cell that is empty, or an unquoted NULL, null or \N, is absent. For one
// thread at a time.
class CellSplitter {
 public:
  // A space stands for any run of spaces.
  explicit CellSplitter(std::string separator) : separator_(std::move(separator)) {}

  // False if a quote is still open at the end. The cells point into the row or into this object.
  bool split(std::string_view row);
  const std::vector<RawValue>& cells() const { return cells_; }
  // Without the absent ones at the end.
  std::size_t filled_width() const;

 private:
  const char* skip_padding(const char* at, const char* end) const;
  const char* find_separator(const char* at, const char* end) const;
  std::string_view unescape(std::string_view quoted);

  std::string separator_;
  std::vector<RawValue> cells_;
  std::string unescaped_;
};

}  // namespace freshet
