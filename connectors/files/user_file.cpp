#include "connectors/files/user_file.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "connectors/common/clock.h"
#include "connectors/common/log.h"
#include "connectors/common/plural.h"
#include "connectors/files/event_file.h"
#include "connectors/formats/reject_report.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// The table is read as a catalogue whose items are the users, and which has nothing but attributes.
InputSettings settings_of_user_table(const InputSettings& of_logs) {
  InputSettings settings = InputSettings::of_catalogue();
  settings.whole_ids = of_logs.whole_ids;
  settings.dates = of_logs.dates;
  for (std::vector<std::string>& sources : settings.sources) sources = {std::string(InputSettings::kNoSource)};
  std::vector<std::string>& ids = settings.sources[kItemField] = of_logs.sources[kUserField];
  std::erase(ids, InputSettings::kNoSource);
  for (const char* name : {"user", "user_id", "userId", "customer_id", "customerId", "uid", "id"}) {
    if (std::ranges::count(ids, name) == 0) ids.emplace_back(name);
  }
  return settings;
}

std::string said_of_users(std::string message) {
  boost::replace_all(message, "items.id is", "the user's id is looked for as");
  boost::replace_all(message, "name one of them", "name one of them in input.user");
  boost::replace_all(message, "items.id", "input.user");
  boost::replace_first(message, "no item", "no user");
  boost::replace_first(message, "the item", "the user");
  return message;
}

Event description_of_user(Event row) {
  auto details = std::make_shared<ItemDetails>(
      ItemDetails{.attributes = row.details->attributes, .source = ItemSource::kPartialFile});
  details->attributes.erase(std::string(kVariantOf));
  // The file may consist of `user` events.
  if (const auto type = details->attributes.find("type");
      type != details->attributes.end() &&
      (type->second == AttributeValue::text("user") || type->second == AttributeValue::text(std::string(kUserRowType))))
    details->attributes.erase(type);
  return {.action = Action::kDescribeUser, .user = std::move(row.item), .details = std::move(details)};
}

UserFile read_user_rows(EventFile& file) {
  UserFile users;
  RejectReport rejects{"row"};
  const Time now = wall_clock();
  const std::string& name = file.file().name();
  std::vector<Event> read;
  for (Row row; file.next(now, read, row); read.clear()) {
    if (row.rejection) rejects.add(name, row.line, {row.rejection->cause, said_of_users(row.rejection->message)});
    for (Event& event : read) users.events.push_back(description_of_user(std::move(event)));
  }
  users.rejected = rejects.total();
  if (users.events.empty()) throw UsageError(fmt::format("{} describes no user", name));
  // A catalogue may do without a header, and its first column is then called `item`. Attributes need their names.
  if (file.catalogue_columns().describe().starts_with("id from item;"))
    throw UsageError(
        fmt::format("{} needs a header with a column `user`, or with the one that input.user names", name));
  log_info(fmt::format("{}: {} {}; {}", name, users.events.size(), plural(users.events.size(), "user"),
                       file.catalogue_columns().describe()));
  for (const std::string& warning : file.catalogue_columns().warnings())
    log_warning(fmt::format("{}: {}", name, warning));
  return users;
}

}  // namespace

UserFile read_user_file(const std::string& path, const InputSettings& of_logs) {
  try {
    EventFile file(InputFile(path), settings_of_user_table(of_logs), {}, Content::kCatalogue);
    return read_user_rows(file);
  } catch (const UsageError& error) {
    throw UsageError(said_of_users(error.what()));
  }
}

}  // namespace freshet
