#include "app/service/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <span>
#include <unordered_set>

#include "app/messages/progress.h"
#include "connectors/common/log.h"
#include "connectors/formats/event_json.h"
#include "connectors/formats/rejection.h"
#include "engine/base/errors.h"

namespace freshet {

std::vector<std::string> items_left_out(std::vector<std::string> earlier, const std::vector<Event>& rows,
                                        bool allow_discard) {
  constexpr std::size_t kFewestGuarded = 100;
  if (std::ranges::none_of(rows,
                           [](const Event& row) { return row.details && row.details->source == ItemSource::kFile; }))
    return {};
  std::unordered_set<std::string_view> present;
  for (const Event& row : rows) present.insert(row.item);
  const std::size_t total = earlier.size();
  std::erase_if(earlier, [&present](const std::string& item) { return present.contains(item); });
  if (earlier.empty()) return {};
  const std::string lack = fmt::format("the catalogue lacks {} of the {} that it had, such as '{}'",
                                       with_commas(earlier.size()), counted(total, "item"), excerpt(earlier.front()));
  if (total >= kFewestGuarded && 2 * earlier.size() > total && !allow_discard) {
    throw UsageError(lack +
                     ". If the file is whole, confirm with --allow-discard, and they become unavailable; if it holds "
                     "only changes, set items.partial=true");
  }
  log_info(lack + "; what it lacks becomes unavailable");
  return earlier;
}

std::string checksum_of_rows(std::span<const Event> rows) {
  boost::crc_32_type crc;
  for (const Event& row : rows) {
    const std::string json = encode_event(row);
    crc.process_bytes(json.data(), json.size());
  }
  return std::to_string(crc.checksum());
}

CatalogueLoad::CatalogueLoad(std::vector<Event> rows) : rows_(std::move(rows)) {
  const bool is_partial = !rows_.empty() && rows_.front().details->source == ItemSource::kPartialFile;
  checksum_ = checksum_of_rows(rows_) + (is_partial ? " (partial)" : "");
}

bool CatalogueLoad::is_new_to(Engine& engine) const {
  const auto applied = engine.metadata().find(kCatalogueKey);
  return !rows_.empty() && (applied == engine.metadata().end() || applied->second != checksum_);
}

void CatalogueLoad::plan(const Engine& engine, bool allow_discard) {
  std::vector<std::string> earlier = engine.reader().items_from_files();
  const auto left = std::make_shared<ItemDetails>(ItemDetails{.source = ItemSource::kMissingFromFile});
  for (std::string& item : items_left_out(std::move(earlier), rows_, allow_discard))
    rows_.push_back({.action = Action::kDescribeItem, .item = std::move(item), .details = left});
}

void CatalogueLoad::step(Engine& engine, Pipeline& pipeline, std::size_t most_rows) {
  const auto rows = std::span(rows_).subspan(applied_, std::min(most_rows, rows_.size() - applied_));
  pipeline.apply({{rows.begin(), rows.end()}, 0});
  applied_ += rows.size();
  // After a crash in mid-load, no checksum matches "unfinished", so the next file is applied in full.
  engine.metadata()[kCatalogueKey] = is_done() ? checksum_ : "unfinished";
}

void apply_catalogue(std::vector<Event> items, Engine& engine, Pipeline& pipeline, bool allow_discard) {
  constexpr std::size_t kRowsPerRound = 20'000;
  CatalogueLoad load(std::move(items));
  if (!load.is_new_to(engine)) return;
  load.plan(engine, allow_discard);
  while (!load.is_done()) load.step(engine, pipeline, kRowsPerRound);
}

void log_undescribed_items(const Engine& engine) {
  const std::size_t count = engine.reader().undescribed_items();
  if (count == 0) return;
  log_info(fmt::format(
      "the lists leave out {} with events that no catalogue describes; items.required=false keeps such items",
      counted(count, "item")));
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
