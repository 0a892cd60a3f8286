#include "connectors/files/item_file.h"

#include "connectors/files/event_file.h"
#include "connectors/files/reject_report.h"

namespace freshet {

ItemFile read_item_file(const std::string& path) {
  EventFile file(InputFile(path), {}, {}, Content::kCatalogue);
  ItemFile items;
  RejectReport rejects;
  for (Row row; file.next(0, items.events, row);) {
    if (row.rejection) rejects.add(file.file().name(), row.line, *row.rejection);
  }
  items.rejected = rejects.total();
  return items;
}

}  // namespace freshet
