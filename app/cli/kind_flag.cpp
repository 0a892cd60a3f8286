#include "app/cli/kind_flag.h"

#include "engine/base/setting_table.h"

namespace freshet {

std::optional<ListKey> kind_flag(const std::string& text, const std::vector<std::string>& others) {
  if (std::optional<ListKey> key = ListKey::of(text, "")) return key;
  std::vector<std::string> kinds(kListKindNames.begin(), kListKindNames.end());
  kinds.emplace_back("scenario.NAME");
  kinds.insert(kinds.end(), others.begin(), others.end());
  std::size_t chosen = 0;
  SettingTable table;
  table.add_custom("--kind", "", [&](const std::string& word) { chosen = SettingTable::parse_choice(word, kinds); },
                   {});
  table.set("--kind", text);
  return ListKey::of(kinds[chosen], "");
}

}  // namespace freshet
