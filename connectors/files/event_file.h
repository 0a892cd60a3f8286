#pragma once

#include "connectors/files/row_reader.h"

namespace freshet {

// One file of any layout, row by row. For one thread at a time.
class EventFile {
 public:
  // Throws UsageError, with the setting that mends it, if the layout cannot be worked out.
  EventFile(InputFile file, const InputSettings& settings, const EventTypes& types, Content content);
  EventFile(const EventFile&) = delete;

  // As RowReader::next.
  bool next(Time now, std::vector<Event>& events, Row& row) { return rows_->next(now, events, row); }
  const CatalogueColumns& catalogue_columns() const { return rows_->catalogue_columns(); }
  MisreadingWatch& watch() { return rows_->watch(); }
  const InputFile& file() const { return lines_.file(); }

 private:
  LineReader lines_;
  std::unique_ptr<RowReader> rows_;
};

}  // namespace freshet
