#include <fmt/format.h>

#include "connectors/arrow/arrow_table.h"
#include "connectors/files/cell_decoder.h"
#include "connectors/files/row_reader.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/rejection.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

class TableRows : public RowReader {
 public:
  TableRows(ArrowTable& table, Columns columns, const InputSettings& settings, const EventTypes& types, Content content)
      : table_(table),
        // A catalogue's times become attributes, which people read.
        times_(content == Content::kCatalogue ? ArrowColumn::Times::kRfc3339 : ArrowColumn::Times::kQuickestToRead),
        decoder_(settings, types, content, /*decimal_comma=*/false) {
    decoder_.use_columns(std::move(columns));
  }

  bool next(Time now, std::vector<Event>& events, Row& row) override {
    if (!table_.next_row()) return false;
    row.line = table_.rows_read();
    const std::vector<RawValue>& cells = table_.cells(times_);
    std::size_t bytes = 0;
    for (const RawValue& cell : cells) bytes += cell.text.size();
    row.rejection = bytes > kMaxRecordBytes ? record_too_large() : decoder_.decode(cells, now, events);
    if (!row.rejection) watch().note_row(decoder_.columns().names, cells);
    return true;
  }

  const CatalogueColumns& catalogue_columns() const override { return decoder_.catalogue_columns(); }
  MisreadingWatch& watch() override { return decoder_.watch(); }

 private:
  ArrowTable& table_;
  ArrowColumn::Times times_;
  CellDecoder decoder_;
};

// A column of times with an unknown name may be when the events happened, or something else, such as a day of birth.
void refuse_unread_times(const InputFile& file, const Columns& columns, const InputSettings& settings) {
  if (columns.has(kTimeField) || columns.has(kDateField) || !settings.sources[kTimeField].empty()) return;
  for (const ArrowColumn& column : file.table()->columns()) {
    if (!column.holds_times()) continue;
    throw UsageError(fmt::format(
        "{}: the column '{}' holds times, but is not known as the time of the events; set input.time to it, or to none",
        file.name(), excerpt(column.name())));
  }
}

}  // namespace

std::unique_ptr<RowReader> read_table_rows(const InputFile& file, const InputSettings& settings,
                                           const EventTypes& types, Content content) {
  Columns columns(file.table()->column_names(), settings, content);
  // As for a file without a header.
  if (!columns.names_the_ids && settings.columns.size() == columns.names.size())
    columns = Columns(settings.columns, settings, content);
  if (!columns.problem.empty()) throw UsageError(fmt::format("{}: {}", file.name(), columns.problem));
  if (content == Content::kEvents) refuse_unread_times(file, columns, settings);
  return std::make_unique<TableRows>(*file.table(), std::move(columns), settings, types, content);
}

}  // namespace freshet
