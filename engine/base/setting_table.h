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
  // A parser throws UsageError saying what it expected. The table adds the setting's name and value to the message.
  using Parse = std::function<void(const std::string& text)>;
  using ParseMember = std::function<void(const std::string& member, const std::string& text)>;

  // What the settings reference prints about a setting or a family of settings, apart from its description.
  struct Entry {
    std::string accepts;  // In Markdown, such as "1 to 1000".
    std::string value;    // Empty for a family, and for a value that `set` would refuse, such as a 0 that means unset.
    SettingValues members;  // Only a family has members.
  };

  static constexpr Time kLongestSpan = 36'500 * kDay;

  void add_custom(const std::string& name, std::string accepts, Parse parse, std::function<std::string()> format);
  void add(const std::string& name, std::string& field);
  void add(const std::string& name, std::vector<std::string>& field);  // The text is a comma-separated list.
  void add(const std::string& name, bool& field);
  void add(const std::string& name, std::size_t& field, std::size_t least, std::size_t most);
  void add(const std::string& name, double& field, double least, double most);
  // Adds a duration, such as 90d or 500ms. If `zero` is given, that word stands for 0.
  void add_span(const std::string& name, Time& field, const std::string& zero = "", Time least = kMillisecond,
                Time most = kLongestSpan);
  void add_bytes(const std::string& name, std::size_t& field, std::size_t least);  // Adds a size, such as 2GiB.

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

  // Adds a family: all settings whose names start with the prefix, such as "weights.". In the reference and in
  // messages, the placeholder, such as "TYPE", stands for the rest of the name.
  void add_family(const std::string& prefix, std::string placeholder, std::string accepts, ParseMember parse,
                  std::function<SettingValues()> format);

  // Throws UsageError for a wrong value or an unknown name. For an unknown name, the message suggests the nearest one.
  void set(const std::string& name, const std::string& text);
  bool knows(const std::string& name) const;
  // Every setting with its current value, in the form that `set` reads.
  SettingValues values() const;
  std::vector<std::string> family_prefixes() const;
  // Returns the entries by name, where a family's name ends in its placeholder. This parses each value back into its
  // field, so call it only on a table that is bound to a throwaway struct.
  std::map<std::string, Entry> entries();

  static std::size_t parse_choice(const std::string& text, const std::vector<std::string>& words);
  static double parse_number(const std::string& text, double least, double most);
  static Time parse_span(const std::string& text, Time least = kMillisecond, Time most = kLongestSpan);
  static std::string format_span(Time span);
  static std::vector<std::string> split_list(const std::string& text);
  // These describe what the parsers above accept.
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
