#pragma once

#include <memory>
#include <vector>

#include "connectors/files/file_layout.h"
#include "connectors/formats/attributes.h"
#include "connectors/formats/misreadings.h"
#include "engine/events/event.h"

namespace freshet {

struct Row {
  std::uint64_t line = 0;  // Where it starts.
  Verdict rejection;
};

// Reads the rows of data of one file, in one format. For one thread at a time.
class RowReader {
 public:
  virtual ~RowReader() = default;
  // Appends the events of the next row, of which a rejected or filtered one has none. False at the end.
  virtual bool next(Time now, std::vector<Event>& events, Row& row) = 0;
  virtual const CatalogueColumns& catalogue_columns() const = 0;
  virtual MisreadingWatch& watch() = 0;
};

// The lines must outlive the reader, and stand where read_layout left them.
std::unique_ptr<RowReader> read_delimited_rows(LineReader& lines, const FileLayout& layout,
                                               const InputSettings& settings, const EventTypes& types, Content content);
std::unique_ptr<RowReader> read_json_rows(LineReader& lines, const FileLayout& layout, const InputSettings& settings,
                                          const EventTypes& types, Content content);
// For a file that is a table, which must outlive the reader. Throws UsageError if its columns cannot be matched.
std::unique_ptr<RowReader> read_table_rows(const InputFile& file, const InputSettings& settings,
                                           const EventTypes& types, Content content);

}  // namespace freshet
