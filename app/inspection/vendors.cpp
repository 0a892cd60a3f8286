#include "app/inspection/vendors.h"

#include <algorithm>

#include "app/presets/presets.h"
#include "connectors/formats/attributes.h"

namespace freshet {

std::string recognize_preset(const Survey& survey) {
  constexpr std::string_view kMark = "# Recognised by:";
  const auto is_held = [&survey](const std::string& path) { return survey.holds(path); };
  for (const auto& [name, text] : preset_files()) {
    const std::string_view rest = text.substr(text.find(kMark) + kMark.size());
    for (const std::string& paths : split_texts(rest.substr(0, rest.find('\n')), ";")) {
      if (std::ranges::all_of(split_texts(paths, " and "), is_held)) return name;
    }
  }
  return "";
}

}  // namespace freshet
