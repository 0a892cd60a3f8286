#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/base/setting_table.h"

namespace freshet {

// The kinds of implicit event and their weights: the `weights.*` settings.
class EventTypes {
 public:
  // Marks an item as seen and counts as no interest. It has no weight to set.
  static constexpr std::string_view kDislike = "dislike";

  EventTypes();
  void bind(SettingTable& table);

  // The name under which events of this type are kept: letter case, separators and synonyms are resolved.
  // Nothing if the type is unknown. No type at all gives the empty name.
  std::optional<std::string> canonical(std::string_view type) const;
  // Of a canonical name; 0 if the type is ignored or unknown.
  Hundredths weight(std::string_view name) const;
  const std::map<std::string, Hundredths, std::less<>>& weights() const { return weights_; }

  // Lower case, with spaces and dashes as underscores, so that any type can be named in a variable.
  static std::string spelling(std::string_view type);

 private:
  std::map<std::string, Hundredths, std::less<>> weights_;
};

}  // namespace freshet
