#pragma once

#include <filesystem>
#include <fstream>

namespace freshet::testing {

// The shell blocks of a Markdown page: those under one heading, or else all.
inline std::string page_commands(const std::filesystem::path& path, const std::string& heading = "") {
  std::ifstream page(path);
  std::string commands;
  bool in_section = false, in_block = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) in_section = heading.empty() || line == "## " + heading;
    if (line.starts_with("```")) {
      in_block = line == "```sh";
    } else if (in_section && in_block) {
      commands += line + '\n';
    }
  }
  return commands;
}

}  // namespace freshet::testing
