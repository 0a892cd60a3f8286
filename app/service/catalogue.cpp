#include "app/service/catalogue.h"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <unordered_set>

#include "app/messages/progress.h"
#include "connectors/common/log.h"
#include "connectors/formats/event_json.h"
#include "connectors/formats/rejection.h"

namespace freshet {
namespace {

// The first field of a row whose value the item does not have; empty if it has them all.
std::string overruled_field(const ItemDetails& row, const ItemInfo& item) {
  if (row.title && *row.title != item.title) return "title";
  if (row.tags && *row.tags != item.tags) return "tags";
  if (row.available && *row.available != item.available) return "available";
  for (const auto& [name, value] : row.attributes) {
    const auto held = item.attributes.find(name);
    if (held == item.attributes.end() ? value.has_value() : value != held->second) return name;
  }
  return "";
}

void warn_of_overruled_rows(const std::vector<Event>& rows, const Engine& engine) {
  std::unordered_set<std::string_view> judged;
  std::size_t overruled = 0;
  std::string example;
  const Reader reader = engine.reader();
  // Of an item's rows, the last one counts.
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    if (!row->details || !judged.insert(row->item).second) continue;
    const std::optional<ItemInfo> item = reader.item(row->item);
    const std::string field = item ? overruled_field(*row->details, *item) : "";
    if (field.empty()) continue;
    ++overruled;
    example = fmt::format("'{}' of '{}'", excerpt(field), excerpt(row->item));
  }
  if (overruled == 0) return;
  log_warning(fmt::format(
      "events win over the catalogue file, so it leaves values of {} as they were, such as {}. To change those, send "
      "item events",
      counted(overruled, "item"), example));
}

}  // namespace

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
  const Batch batch{std::move(items), 0};
  pipeline.apply(batch);
  if (engine.stats().seq > 0) warn_of_overruled_rows(batch.events, engine);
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
