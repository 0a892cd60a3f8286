#pragma once

#include "connectors/files/columns.h"
#include "connectors/files/line_reader.h"
#include "engine/events/event_types.h"

namespace freshet {

struct FileLayout {
  // kJsonStream: objects in an array, or spread over lines.
  enum Format { kJsonLines, kJsonStream, kDelimited };

  Format format = kJsonLines;
  // The rest is for kDelimited. If the columns have a problem, the others are the best guess.
  std::string separator;
  std::uint64_t header_line = 0;  // 0: there is none.
  Columns columns;
};

// Works out the layout from the first lines, and leaves the reader at the first row of data. Titles and comments above
// that row are passed over. Throws UsageError for a file that is not UTF-8 text.
FileLayout read_layout(LineReader& lines, const InputSettings& settings, const EventTypes& types, Content content);

}  // namespace freshet
