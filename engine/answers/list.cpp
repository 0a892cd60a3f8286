#include "engine/answers/list.h"
#include <algorithm>

namespace freshet {

std::optional<ListKey> ListKey::of(std::string_view kind, std::string_view id) {
  if (kind.starts_with(kScenarioPrefix) && kind != kScenarioPrefix)
    return ListKey{ListKind::kScenario, std::string(id), std::string(kind.substr(kScenarioPrefix.size()))};
  const auto* found = std::ranges::find(kListKindNames, kind);
  if (found == kListKindNames.end()) return std::nullopt;
  return ListKey{static_cast<ListKind>(found - kListKindNames.begin()), std::string(id)};
}

std::string ListKey::kind_name() const {
  return kind == ListKind::kScenario ? std::string(kScenarioPrefix) + scenario : std::string(name_of(kind));
}

void List::own_text() {
  const auto for_each_view = [this](const auto& visit) {
    for (ListEntry& entry : entries) {
      visit(entry.id);
      for (std::string_view& reason : entry.because) visit(reason);
    }
  };
  auto all = std::make_shared<std::string>();
  for_each_view([&](std::string_view view) { all->append(view); });
  std::string_view rest = *all;
  for_each_view([&](std::string_view& view) {
    view = rest.substr(0, view.size());
    rest.remove_prefix(view.size());
  });
  text = std::move(all);
}

}  // namespace freshet
