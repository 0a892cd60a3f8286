#include "engine/store/slots.h"

#include <algorithm>

namespace freshet {

Slots::Slots(Tables& tables, TableTag record, TableTag group)
    : tables_(tables), group_(group), record_(tables, record, [this](ByteWriter& out) {
        for (const std::string& name : names_) out.put_all(name);
      }) {
  record_.load([this](ByteReader& in) {
    while (!in.done()) in.get_all(names_.emplace_back());
  });
}

bool Slots::keep_only(const std::set<std::string>& names) {
  bool any = false;
  for (std::size_t slot = 0; slot < names_.size(); ++slot) {
    if (names_[slot].empty() || names.contains(names_[slot])) continue;
    tables_.discard_stored(subtag(group_, static_cast<std::uint8_t>(slot)));
    names_[slot].clear();
    any = true;
  }
  return any;
}

Slots::Slot Slots::claim(const std::string& name) {
  const bool is_new = std::ranges::count(names_, name) == 0;
  const std::size_t slot = std::ranges::find(names_, is_new ? "" : name) - names_.begin();
  if (slot == names_.size()) names_.emplace_back();
  names_[slot] = name;
  return {subtag(group_, static_cast<std::uint8_t>(slot)), is_new};
}

}  // namespace freshet
