#include "connectors/arrow/arrow_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "connectors/formats/list_json.h"
#include "engine/base/errors.h"

namespace freshet {

ArrowTable::ArrowTable(std::string name, ArrowArrayStream& stream, std::uint64_t total_rows)
    : name_(std::move(name)), total_rows_(total_rows) {
  stream_.held = std::exchange(stream, {});
  if (stream_.held.release == nullptr) throw UsageError(fmt::format("{} has been read already", name_));
  ArrowOwner<ArrowSchema> schema;
  check(stream_.held.get_schema(&stream_.held, &schema.held));
  if (std::string_view(schema.held.format) != "+s")
    throw UsageError(fmt::format("{} is a single column; give a table with named columns", name_));
  for (std::int64_t at = 0; at < schema.held.n_children; ++at) columns_.emplace_back(*schema.held.children[at]);
  cells_.resize(columns_.size());
  rooms_.resize(columns_.size());
}

void ArrowTable::check(int error) {
  if (error == 0) return;
  const char* message = stream_.held.get_last_error(&stream_.held);
  throw FatalError(fmt::format("cannot read {}: {}", name_, message != nullptr ? message : std::strerror(error)));
}

std::vector<std::string> ArrowTable::column_names() const {
  std::vector<std::string> names(columns_.size());
  std::ranges::transform(columns_, names.begin(), &ArrowColumn::name);
  return names;
}

bool ArrowTable::next_row() {
  for (++row_; !has_ended_ && row_ >= batch_.held.length; row_ = 0) {
    batch_.reset();
    check(stream_.held.get_next(&stream_.held, &batch_.held));
    has_ended_ = batch_.held.release == nullptr;
  }
  if (!has_ended_) ++rows_read_;
  return !has_ended_;
}

const std::vector<RawValue>& ArrowTable::cells(ArrowColumn::Times times) {
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    cells_[at] = columns_[at].value(*batch_.held.children[at], batch_.held.offset + row_, times, rooms_[at]);
    if (cells_[at].text.empty()) cells_[at] = {};
  }
  return cells_;
}

void ArrowTable::append_json_line(std::string& json) const {
  json += '{';
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    json.append(at > 0 ? "," : "").append(json_string(columns_[at].name())).append(":");
    columns_[at].append_json(*batch_.held.children[at], batch_.held.offset + row_, json);
  }
  json += "}\n";
}

}  // namespace freshet
