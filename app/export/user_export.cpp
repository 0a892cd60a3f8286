#include "app/export/user_export.h"

#include "connectors/formats/event_json.h"
#include "engine/base/interruption.h"

namespace freshet {

std::string export_user(const Reader& reader, const std::string& user) {
  const InputSettings input{.weighs_returns = reader.settings().types.weights().contains("return")};
  std::string lines;
  for (const Event& event : reader.events_of(user)) {
    std::string json = encode_event(event, input);
    if (!has_own_layout(json)) json.replace(0, 1, kOwnLayoutMark);
    lines.append(json).append("\n");
    Interruption::poll_or_yield(json.size());
  }
  return lines;
}

}  // namespace freshet
