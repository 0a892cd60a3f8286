#include "engine/migrations/migrations.h"

#include "engine/migrations/items_to_format_3.h"
#include "engine/store/tables.h"

namespace freshet {
namespace {

void from_format_1(Store& store) {
  // They say what waited to be published, which is now everything.
  for (const TableTag tag : {TableTag::kRecommendationsFeed, TableTag::kPublisher}) Tables(store).discard_stored(tag);
}

void from_format_2(Store& store) { migrate_items_to_format_3(store); }

}  // namespace

void migrate_tables(Store& store, std::uint32_t format) {
  if (format <= 1) from_format_1(store);
  if (format <= 2) from_format_2(store);
}

}  // namespace freshet
