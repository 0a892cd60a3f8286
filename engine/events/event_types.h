#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/base/setting_table.h"

namespace freshet {

// The kinds of implicit event and their weights: the `weights.*` settings.
class EventTypes {
 public:
  // A dislike marks an item as seen without counting as interest. Its weight cannot be set.
  static constexpr std::string_view kDislike = "dislike";

  EventTypes();
  void bind(SettingTable& table);

  // Returns the name under which events of this type are stored, with letter case, separators and synonyms normalised.
  // Returns nullopt for an unknown type, and the empty name for an empty one.
  std::optional<std::string> canonical(std::string_view type) const;
  // `name` must be canonical. Returns 0 if the type is ignored or unknown.
  Hundredths weight(std::string_view name) const;
  const std::map<std::string, Hundredths, std::less<>>& weights() const { return weights_; }

  // Converts to lower case and replaces spaces and dashes with underscores, so that any type can be named in an
  // environment variable.
  static std::string spelling(std::string_view type);

 private:
  std::map<std::string, Hundredths, std::less<>> weights_;
};

}  // namespace freshet
