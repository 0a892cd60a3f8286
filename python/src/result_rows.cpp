#include "python/src/result_rows.h"

namespace freshet::python {

void ResultRows::note_validity(Column& column, bool is_valid) const {
  if (rows_ % 8 == 0) column.validity += '\0';
  if (is_valid) column.validity.back() = static_cast<char>(column.validity.back() | 1 << rows_ % 8);
}

void ResultRows::append(Column& column, std::string_view text) const {
  note_validity(column, !text.empty());
  column.data += text;
  const auto end = static_cast<std::int32_t>(column.data.size());
  if (rows_ == 0) column.offsets.assign(sizeof(end), '\0');
  column.offsets.append(reinterpret_cast<const char*>(&end), sizeof(end));
}

void ResultRows::flush() {
  if (rows_ == 0) return;
  const WithGil gil;
  nb::list batch;
  for (const Column& column : columns_) {
    nb::list buffers;
    buffers.append(nb::bytes(column.validity.data(), column.validity.size()));
    if (!column.offsets.empty()) buffers.append(nb::bytes(column.offsets.data(), column.offsets.size()));
    buffers.append(nb::bytes(column.data.data(), column.data.size()));
    batch.append(buffers);
  }
  columns_.clear();
  host_.call().attr("add_batch")(std::exchange(rows_, 0), batch);
}

}  // namespace freshet::python
