#include "connectors/files/event_file.h"

#include "engine/base/errors.h"

namespace freshet {

EventFile::EventFile(InputFile file, const InputSettings& settings, const EventTypes& types, Content content)
    : lines_(std::move(file)) {
  if (lines_.file().table() != nullptr) {
    rows_ = read_table_rows(lines_.file(), settings, types, content);
    return;
  }
  const FileLayout layout = read_layout(lines_, settings, types, content);
  if (!layout.columns.problem.empty()) throw UsageError(lines_.file().name() + ": " + layout.columns.problem);
  rows_ = (layout.format == FileLayout::kDelimited ? read_delimited_rows : read_json_rows)(lines_, layout, settings,
                                                                                           types, content);
}

}  // namespace freshet
