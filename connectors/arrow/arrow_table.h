#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connectors/arrow/arrow_column.h"

namespace freshet {

// The rows of an Arrow stream, one after the other, with one batch in memory. A failure of the stream is a FatalError.
// For one thread at a time.
class ArrowTable {
 public:
  // Takes the stream over. A total of 0 is unknown. Throws UsageError if it is a stream of values, and not of rows.
  ArrowTable(std::string name, ArrowArrayStream& stream, std::uint64_t total_rows = 0);

  std::vector<std::string> column_names() const;
  const std::vector<ArrowColumn>& columns() const { return columns_; }

  // False at the end.
  bool next_row();
  std::uint64_t rows_read() const { return rows_read_; }
  std::uint64_t total_rows() const { return total_rows_; }

  // As a delimited file would have the row, so an empty text is absent. They last until the next row.
  const std::vector<RawValue>& cells(ArrowColumn::Times times);
  // As an object, and a line end.
  void append_json_line(std::string& json) const;

 private:
  void check(int error);

  std::string name_;
  ArrowOwner<ArrowArrayStream> stream_;
  ArrowOwner<ArrowArray> batch_;
  std::vector<ArrowColumn> columns_;
  std::int64_t row_ = 0;  // In the batch.
  std::uint64_t rows_read_ = 0, total_rows_;
  bool has_ended_ = false;
  std::vector<RawValue> cells_;
  std::vector<std::string> rooms_;
};

// Opens a Parquet file, from any thread. Freshet has no decoder of its own; the Python package sets this at its start.
inline std::function<std::unique_ptr<ArrowTable>(const std::string& path)> open_parquet;

}  // namespace freshet
