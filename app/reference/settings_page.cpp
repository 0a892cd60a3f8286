#include "app/reference/settings_page.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <sstream>

#include "app/settings/settings.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/settings/scenario.h"

namespace freshet {
namespace {

// Puts spaces between the values, so that a long list can wrap.
std::string default_cell(const SettingTable::Entry& entry) {
  std::vector<std::string> parts = SettingTable::split_list(entry.value);
  for (const auto& [member, value] : entry.members) parts.push_back(fmt::format("{}={}", member, value));
  return parts.empty() ? "" : SettingTable::describe_choice(parts);
}

std::string reference_row(const std::string& name, const SettingTable::Entry& entry, std::string_view meaning) {
  std::vector<std::string> cells = {fmt::format("`{}`", name), default_cell(entry), entry.accepts,
                                    std::string(meaning)};
  cells[2][0] = static_cast<char>(std::toupper(cells[2][0]));
  for (std::string& cell : cells) boost::replace_all(cell, "|", "\\|");
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

}  // namespace

std::map<std::string, SettingTable::Entry> all_setting_entries() {
  Settings defaults;
  SettingTable table;
  defaults.bind(table);
  std::map<std::string, SettingTable::Entry> entries = scenario_entries();
  entries.merge(table.entries());
  for (const char* name : {"input.preset", "items.preset"})
    entries.at(name).accepts = SettingTable::describe_choice(preset_names(name));
  return entries;
}

std::string settings_page(std::string_view outline, std::map<std::string, SettingTable::Entry> entries) {
  std::string page;
  std::istringstream lines{std::string(outline)};
  bool in_table = false;
  for (std::string line; std::getline(lines, line); in_table = line.starts_with("= ")) {
    if (!line.starts_with("= ")) {
      page.append(line).append("\n");
      continue;
    }
    const std::size_t colon = line.find(':');
    const std::string name = line.substr(2, colon - 2);
    const auto entry = entries.extract(name);
    if (!entry) throw FatalError(fmt::format("settings.md.in describes {} twice, or it is no setting", name));
    const std::string_view meaning =
        colon == std::string::npos ? "" : trimmed(std::string_view(line).substr(colon + 1));
    if (meaning.empty()) throw FatalError(fmt::format("settings.md.in does not describe {}", name));
    if (!in_table) page += "| Name | Default | Values | Meaning |\n|---|---|---|---|\n";
    page += reference_row(name, entry.mapped(), meaning);
  }
  if (!entries.empty()) throw FatalError(fmt::format("settings.md.in does not describe {}", entries.begin()->first));
  return page;
}

std::string settings_page() { return settings_page(reference_files().at("settings.md.in"), all_setting_entries()); }

}  // namespace freshet
