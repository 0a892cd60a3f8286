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

  // What the reference says of a setting or a family, apart from its meaning.
  struct Entry {
    std::string accepts;  // In Markdown, such as "1 to 1000".
    std::string value;    // Empty for a family, and where `set` would refuse it, as it does a 0 that stands for unset.
    SettingValues members;  // Of a family.
  };

  static constexpr Time kLongestSpan = 36'500 * kDay;

  void add_custom(const std::string& name, std::string accepts, Parse parse, std::function<std::string()> format);
  void add(const std::string& name, std::string& field);
  void add(const std::string& name, std::vector<std::string>& field);  // Separated by commas.
  void add(const std::string& name, bool& field);
  void add(const std::string& name, std::size_t& field, std::size_t least, std::size_t most);
  void add(const std::string& name, double& field, double least, double most);
  // Such as 90d or 500ms. The word `zero`, if given, stands for 0.
  void add_span(const std::string& name, Time& field, const std::string& zero = "", Time least = kMillisecond,
                Time most = kLongestSpan);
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
        name, describe_choice(words),
        [&field, words, meanings](const std::string& text) { field = meanings.at(parse_choice(text, words)); },
        [&field, spellings] { return spellings.at(field); });
  }

  // Every name that starts with the prefix, such as "weights.". The placeholder, such as "TYPE", stands for the rest.
  void add_family(const std::string& prefix, std::string placeholder, std::string accepts, ParseMember parse,
                  std::function<SettingValues()> format);

  // Throws UsageError for a wrong value, or for an unknown name, with the nearest known one.
  void set(const std::string& name, const std::string& text);
  bool knows(const std::string& name) const;
  // Every setting with its current value, in the form that `set` reads.
  SettingValues values() const;
  std::vector<std::string> family_prefixes() const;
  // By name; a family's ends in its placeholder. It tries each value, so use a table on a struct of its own.
  std::map<std::string, Entry> entries();

  static std::size_t parse_choice(const std::string& text, const std::vector<std::string>& words);
  static double parse_number(const std::string& text, double least, double most);
  static Time parse_span(const std::string& text, Time least = kMillisecond, Time most = kLongestSpan);
  static std::string format_span(Time span);
  static std::vector<std::string> split_list(const std::string& text);
  // What the parsers above accept.
  static std::string describe_choice(const std::vector<std::string>& words);
  static std::string describe_range(double least, double most);
  static std::string describe_spans(Time least = kMillisecond, Time most = kLongestSpan);

 private:
  struct Setting {
    std::string accepts;
    Parse parse;
    std::function<std::string()> format;
  };
  struct Family {
    std::string placeholder, accepts;
    ParseMember parse;
    std::function<SettingValues()> format;
  };

  std::map<std::string, Setting> settings_;
  std::map<std::string, Family> families_;
};

}  // namespace freshet
