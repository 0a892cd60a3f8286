#include "engine/migrations/migrations.h"

#include <fmt/format.h>

#include "engine/migrations/books_to_format_3.h"
#include "engine/migrations/items_to_format_3.h"
#include "engine/migrations/to_format_2.h"

namespace freshet {

void migrate_settings(SettingValues& settings, std::uint32_t format) {
  if (format < 2) settings_to_format_2(settings);
}

void migrate_tables(Store& store, std::uint32_t format, const std::function<void(const std::string&)>& notice) {
  if (format < 2) tables_to_format_2(store);
  if (format >= 3) return;
  migrate_items_to_format_3(store);
  for (const std::string& experiment : books_to_format_3(store)) {
    if (!notice) continue;
    notice(fmt::format(
        "the experiment {} starts anew, because the earlier release did not count all that an arm's users buy",
        experiment));
  }
}

}  // namespace freshet
