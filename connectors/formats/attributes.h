#pragma once

#include <map>

#include "connectors/formats/input_settings.h"
#include "connectors/formats/raw_event.h"
#include "engine/events/event.h"

namespace freshet {

// The `attributes` object of an item event, whose values mean exactly what JSON says.
Verdict read_event_attributes(const RawValue& attributes, ItemDetails& details);
// The same for a user, who has no fields whose names are taken.
Verdict read_user_attributes(const RawValue& attributes, ItemDetails& details);

// In lower case, with `_` for a space.
std::string attribute_name(std::string_view text);
bool is_attribute_name(const std::string& name);

// Reads the other columns of a catalogue's rows, and keeps count of what became of each. A value that cannot be an
// attribute is left out, and the row stays.
class CatalogueColumns {
 public:
  CatalogueColumns(bool decimal_comma, const InputSettings& settings);

  void read(const std::vector<RawMember>& row, ItemDetails& details);
  // Once a row, for a field that is read elsewhere. Both are clauses of a warning.
  void note_left_out(const std::string& what, const std::string& why) { ++left_out_[{what, why}]; }

  // Such as "id from sku, title from name; attributes: brand (text), price (number)".
  std::string describe() const;
  // What was left out, and numbers that are mixed with text.
  std::vector<std::string> warnings() const;

 private:
  struct Tally {
    enum Kind : std::uint8_t { kText, kNumber, kTime, kBoolean, kList, kKinds };

    void count(const AttributeValue& value);

    std::array<std::uint64_t, kKinds> of_kind{};
    std::string first_text;
    std::uint64_t left_out = 0;
    std::string why;
  };

  void read_member(const std::string& prefix, const RawMember& member, std::size_t depth, ItemDetails& details);
  AttributeValue value_of_cell(std::string_view text) const;
  bool is_unchanged(const RawMember& member) const;
  void apply_settings(const std::vector<RawMember>& row, ItemDetails& details) const;

  bool decimal_comma_;
  DateStyle dates_;
  std::vector<std::string> unchanged_;  // Texts that leave a field as it is.
  std::vector<std::vector<FilterCondition>> unavailable_;
  std::string variant_of_;
  std::size_t values_in_row_ = 0;
  std::map<std::pair<std::string, std::string>, std::uint64_t> left_out_;
  std::map<Field, std::vector<std::string>> sources_;
  std::map<std::string, Tally> tallies_;
};

// The parts between the separators, without spaces around them, and without empty ones.
std::vector<std::string> split_texts(std::string_view text, std::string_view separator);
// The texts of a list as JSON or Python writes it; nothing for any other text.
std::optional<std::vector<std::string>> texts_of_list(std::string_view text);

}  // namespace freshet
