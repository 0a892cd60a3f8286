#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

using SettingValues = std::map<std::string, std::string>;

// Ties the names of settings to the fields of a struct, which must outlive the table. Each group of settings has a
// `void bind(SettingTable&)` beside its defaults.
class SettingTable {
 public:
  // Throws UsageError with what was expected; the table adds the setting's name and the value.
  using Parse = std::function<void(const std::string& text)>;
  using ParseMember = std::function<void(const std::string& member, const std::string& text)>;

  void add_custom(const std::string& name, Parse parse, std::function<std::string()> format);
  void add(const std::string& name, std::string& field);
  void add(const std::string& name, std::vector<std::string>& field);  // Separated by commas.
  void add(const std::string& name, bool& field);
  void add(const std::string& name, std::size_t& field, std::size_t least, std::size_t most);
  void add(const std::string& name, double& field, double least, double most);
  // Such as 90d or 500ms. The word `zero`, if given, stands for 0.
  void add_span(const std::string& name, Time& field, const std::string& zero = "");
  void add_bytes(const std::string& name, std::size_t& field, std::size_t least);  // Such as 2GiB.

  template <class Enum>
  void add_choice(const std::string& name, Enum& field, std::initializer_list<std::pair<const char*, Enum>> choices) {
    std::vector<std::string> words;
    std::map<std::size_t, Enum> meanings;
    std::map<Enum, std::string> spellings;
    for (const auto& [word, value] : choices) {
      meanings[words.size()] = value;
      spellings[value] = words.emplace_back(word);
    }
    add_custom(
        name, [&field, words, meanings](const std::string& text) { field = meanings.at(parse_choice(text, words)); },
        [&field, spellings] { return spellings.at(field); });
  }

  // Every name that starts with the prefix, such as "weights.".
  void add_family(const std::string& prefix, ParseMember parse, std::function<SettingValues()> format);

  // Throws UsageError for a wrong value, or for an unknown name, with the nearest known one.
  void set(const std::string& name, const std::string& text);
  bool knows(const std::string& name) const;
  // Every setting with its current value, in the form that `set` reads.
  SettingValues values() const;
  std::vector<std::string> family_prefixes() const;

  static std::size_t parse_choice(const std::string& text, const std::vector<std::string>& words);
  static double parse_number(const std::string& text, double least, double most);
  static Time parse_span(const std::string& text);
  static std::string format_span(Time span);
  static std::vector<std::string> split_list(const std::string& text);

 private:
  std::map<std::string, std::pair<Parse, std::function<std::string()>>> settings_;
  std::map<std::string, std::pair<ParseMember, std::function<SettingValues()>>> families_;
};

}  // namespace freshet
