#include "connectors/files/item_file.h"

#include "connectors/clock.h"
#include "connectors/files/event_file.h"
#include "connectors/files/reject_report.h"

namespace freshet {

ItemFile read_item_file(const std::string& path) {
  EventFile file(InputFile(path), {}, {}, Content::kCatalogue);
  ItemFile items;
  RejectReport rejects;
  const Time now = wall_clock();
  for (Row row; file.next(now, items.events, row);) {
    if (row.rejection) rejects.add(file.file().name(), row.line, *row.rejection);
  }
  items.rejected = rejects.total();
  return items;
}

}  // namespace freshet
