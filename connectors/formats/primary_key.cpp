#include "connectors/formats/primary_key.h"

#include <algorithm>

#include "connectors/formats/json_members.h"

namespace freshet {

std::vector<std::string> primary_key_in(std::string_view key_json) {
  if (!key_json.starts_with('{')) return {};
  std::vector<RawMember> members = json_members(key_json).value_or(std::vector<RawMember>());
  const auto find = [&members](std::string_view name) { return std::ranges::find(members, name, &RawMember::name); };
  // Kafka Connect wraps the key as it does the row.
  if (const auto payload = find("payload"); payload != members.end() && payload->kind == RawValue::kObject)
    members = json_members(payload->text).value_or(std::vector<RawMember>());
  // Maxwell's also names the table, and has a random id where that has no primary key.
  const bool is_maxwells = find("database") != members.end() && find("table") != members.end();
  std::vector<std::string> values;
  for (const RawMember& member : members) {
    if (!member.text.empty() && (!is_maxwells || member.name.starts_with("pk."))) values.push_back(member.text);
  }
  return values;
}

}  // namespace freshet
