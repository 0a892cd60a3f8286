#include "app/service/catalogue.h"

#include <boost/crc.hpp>

#include "connectors/formats/event_json.h"

namespace freshet {

void apply_catalogue(std::vector<Event> items, Engine& engine, Pipeline& pipeline) {
  if (items.empty()) return;
  boost::crc_32_type crc;
  for (const Event& item : items) {
    const std::string json = encode_event(item);
    crc.process_bytes(json.data(), json.size());
  }
  const std::string checksum = std::to_string(crc.checksum());
  if (std::exchange(engine.metadata()[kCatalogueKey], checksum) == checksum) return;
  // Older than any event, so that an edit of the file cannot undo what the stream has said.
  for (Event& item : items) item.time = item.time.value_or(kNever);
  pipeline.apply({std::move(items), 0});
}

}  // namespace freshet
