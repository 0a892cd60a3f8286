#include "app/service/catalogue.h"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <unordered_set>

#include "connectors/formats/event_json.h"
#include "connectors/formats/rejection.h"
#include "connectors/log.h"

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

void log_catalogue_match(const std::vector<Event>& items, const Engine& engine) {
  const std::uint64_t total = engine.stats().items;
  if (items.empty() || total == 0) return;
  std::unordered_set<std::string_view> matched;
  const Reader reader = engine.reader();
  for (const Event& item : items) {
    const std::optional<ItemInfo> info = reader.item(item.item);
    if (info && info->users > 0) matched.insert(item.item);
  }
  const std::string text = fmt::format("the catalogue describes {} of the log's {} items", matched.size(), total);
  if (!matched.empty()) return log_info(text);
  log_warning(fmt::format("{}; its ids look like '{}'. Check items.id", text, excerpt(items.front().item)));
}

}  // namespace freshet
