#include "connectors/files/item_file.h"

#include <fmt/format.h>

#include "connectors/common/clock.h"
#include "connectors/common/log.h"
#include "connectors/common/plural.h"
#include "connectors/files/event_file.h"
#include "connectors/formats/reject_report.h"

namespace freshet {

ItemFile read_item_file(const std::string& path, const InputSettings& settings) {
  EventFile file(InputFile(path), settings, {}, Content::kCatalogue);
  ItemFile items;
  RejectReport rejects{"row"};
  const Time now = wall_clock();
  for (Row row; file.next(now, items.events, row);) {
    if (row.rejection) rejects.add(file.file().name(), row.line, *row.rejection);
  }
  items.rejected = rejects.total();
  const std::string& name = file.file().name();
  log_info(fmt::format("{}: {} {}; {}", name, items.events.size(), plural(items.events.size(), "row"),
                       file.catalogue_columns().describe()));
  for (const std::string& warning : file.catalogue_columns().warnings())
    log_warning(fmt::format("{}: {}", name, warning));
  return items;
}

}  // namespace freshet
