#include "connectors/files/item_file.h"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "connectors/common/clock.h"
#include "connectors/common/log.h"
#include "connectors/common/plural.h"
#include "connectors/files/event_file.h"
#include "connectors/formats/reject_report.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// The later row has the last word, except that variants which share an id are available if any of them is.
void join_rows_of_one_item(ItemDetails& joined, const ItemDetails& later, bool is_a_change) {
  const auto product = later.attributes.find(std::string(kVariantOf));
  const bool is_another_variant = !is_a_change && product != later.attributes.end() && product->second;
  if (later.title) joined.title = later.title;
  if (later.tags) joined.tags = later.tags;
  if (later.embedding) joined.embedding = later.embedding;
  if (later.available && !(is_another_variant && joined.available == true)) joined.available = later.available;
  for (const auto& [name, value] : later.attributes) joined.attributes[name] = value;
}

// Whether the row may have been that of any item, as the last one of a file that was cut short.
bool hides_its_item(const Rejection& rejection) {
  return rejection.item.empty() && rejection.cause != RejectCause::kMissingField &&
         rejection.cause != RejectCause::kBadId;
}

[[noreturn]] void refuse_empty_catalogue(const std::string& name, std::uint64_t rows, std::uint64_t rejected,
                                         const InputSettings& settings) {
  std::string cause = rows == 0 ? "it has no rows" : "all of its rows were rejected";
  if (rows > rejected) {
    cause = "no row passes items.filter:";
    for (const FilterCondition& condition : settings.filter) cause += ' ' + condition.text();
  }
  throw UsageError(fmt::format("the catalogue {} describes no item, since {}", name, cause));
}

}  // namespace

ItemFile read_item_file(const std::string& path, const InputSettings& settings) {
  EventFile file(InputFile(path), settings, {}, Content::kCatalogue);
  ItemFile items;
  RejectReport rejects{"row"};
  const Time now = wall_clock();
  const std::string& name = file.file().name();
  std::unordered_map<std::string, std::shared_ptr<ItemDetails>> details_of;
  std::vector<Event> read;
  std::uint64_t rows = 0;
  std::set<std::string> rejected_items;
  bool is_damaged = false;
  for (Row row; file.next(now, read, row); read.clear(), ++rows) {
    if (row.rejection) {
      rejects.add(name, row.line, *row.rejection);
      is_damaged = is_damaged || hides_its_item(*row.rejection);
      if (!row.rejection->item.empty()) rejected_items.insert(row.rejection->item);
    }
    for (Event& event : read) {
      std::shared_ptr<ItemDetails>& details = details_of[event.item];
      if (details) {
        join_rows_of_one_item(*details, *event.details, settings.is_change_stream());
        continue;
      }
      details = std::make_shared<ItemDetails>(*event.details);
      items.events.push_back({.action = Action::kDescribeItem, .item = std::move(event.item), .details = details});
    }
  }
  items.rejected = rejects.total();
  if (items.events.empty()) refuse_empty_catalogue(name, rows, items.rejected, settings);
  log_info(fmt::format("{}: {} {}; {}", name, items.events.size(), plural(items.events.size(), "item"),
                       file.catalogue_columns().describe()));
  for (const std::string& warning : file.catalogue_columns().warnings())
    log_warning(fmt::format("{}: {}", name, warning));
  if (is_damaged && !settings.partial)
    log_warning(fmt::format("{}: the item of a rejected row is unknown, so this file takes nothing away", name));
  for (const auto& [item, details] : details_of)
    details->source = settings.partial || is_damaged ? ItemSource::kPartialFile : ItemSource::kFile;
  for (const std::string& item : rejected_items) {
    if (!details_of.contains(item)) items.events.push_back({.action = Action::kDescribeItem, .item = item});
  }
  return items;
}

}  // namespace freshet
