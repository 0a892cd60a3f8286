#include "engine/list.h"

namespace freshet {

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
