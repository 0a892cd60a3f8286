#pragma once

#include <optional>
#include <string>
#include <vector>

#include "python/src/python_host.h"

namespace freshet::python {

// Gathers rows as Arrow's buffers, and hands them to the host's call a batch at a time. An empty text is null.
class ResultRows {
 public:
  explicit ResultRows(PythonHost& host) : host_(host) {}

  // Every row has the same types.
  template <class... Value>
  void add(const Value&... values) {
    columns_.resize(sizeof...(values));
    std::size_t at = 0;
    (append(columns_[at++], values), ...);
    if (++rows_ == kBatchRows) flush();
  }
  void flush();

 private:
  static constexpr std::size_t kBatchRows = 65'536;

  struct Column {
    std::string validity, offsets, data;
  };

  void note_validity(Column& column, bool is_valid) const;
  void append(Column& column, std::string_view text) const;
  template <class Number>
  void append(Column& column, const std::optional<Number>& number) const {
    static_assert(sizeof(Number) == 8);
    note_validity(column, number.has_value());
    const Number stored = number.value_or(0);
    column.data.append(reinterpret_cast<const char*>(&stored), sizeof(stored));
  }

  PythonHost& host_;
  std::vector<Column> columns_;
  std::size_t rows_ = 0;
};

using Integer = std::optional<std::int64_t>;
using Real = std::optional<double>;

}  // namespace freshet::python
