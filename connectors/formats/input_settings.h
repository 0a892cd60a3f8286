#pragma once

#include "connectors/formats/fields.h"
#include "connectors/formats/timestamps.h"
#include "engine/settings/settings.h"

namespace freshet {

// One part of input.filter, such as `event=view|buy`, `context.bot!=true` or `units>0`.
struct FilterCondition {
  enum Test : std::uint8_t { kNotEqual, kAtMost, kAtLeast, kEqual, kLess, kGreater };

  std::string path;
  Test test = kEqual;
  std::vector<std::string> values;

  bool negated() const { return test == kNotEqual; }
  // Before any negation. A field that is missing has the empty value.
  bool matches(std::string_view value, DateStyle dates = DateStyle::kAuto) const;
  std::string text() const;
};

// What input.filter makes of a record. A filter is made for events, so an erasure passes the tests of its type and of
// fields that it lacks. It still fails a test of a field that it has, which may say that it is another tenant's.
enum class Filtered : std::uint8_t { kPasses, kPassesIfErasure, kFails };

struct RegistrySettings {
  std::string url;
  std::string user;
  std::string password;
  std::string token;
  std::string ca_file;
  std::string headers;  // Each as `Name: value`, separated by commas.
  // Not a setting. False for a thread that has queries to answer: a decoder then says "later" while it fetches.
  bool waits = true;

  // Without the credentials that the URL may hold.
  std::string public_url() const;
};

struct InputSettings {
  // As the only source of a field: do not read it.
  static constexpr std::string_view kNoSource = "none";
  static constexpr std::string_view kIgnoredType = "ignore";

  // For each field, the columns or JSON paths to try in turn. Without any, the common names are looked for.
  std::array<std::vector<std::string>, kFieldCount> sources;
  std::string preset;  // Its settings are among the others already.
  std::vector<std::string> columns;
  // In rows that repeat the first of these columns, a blank cell of the others has the value above it.
  std::vector<std::string> fill_down;
  std::vector<FilterCondition> filter;
  // Any one of the first makes a record the cancellation of its order, and all of the second a user's erasure.
  std::vector<FilterCondition> cancelled, erasure;
  // The top-level keys under which an API wraps its records.
  std::vector<std::string> records;
  // For a change stream: where the row stands in its envelope, any one condition under which it was deleted, and when.
  std::vector<std::string> row;
  std::vector<FilterCondition> deleted;
  std::vector<std::string> changed_at;
  std::vector<std::string> former_row;  // Where an update gives the values that it replaced.
  // From a foreign type, as EventTypes::spelling gives it, to one of ours or kIgnoredType.
  std::map<std::string, std::string, std::less<>> types;
  std::string default_type;
  std::vector<std::string> missing = {
      "NA", "N/A", "NaN", "None", "undefined", "(not set)", "00000000-0000-0000-0000-000000000000"};
  std::optional<Hundredths> unrated;
  std::size_t first_position = 1;
  std::string tag_separator = "|";
  DateStyle dates = DateStyle::kAuto;
  bool whole_ids = false;
  // Of a catalogue. An item is unavailable if all the conditions of any one group hold.
  std::vector<std::vector<FilterCondition>> unavailable;
  std::string variant_of;  // The column.
  bool partial = false;
  RegistrySettings registry;
  // Copies of the engine's settings, so not in the table: `ratings.scale`, and whether there is a `weights.return`.
  std::optional<RatingScale> rating_scale;
  bool weighs_returns = false;
  // Not a setting. True for records that are marked as having Freshet's own fields, whose meaning is not in doubt.
  bool is_own_layout = false;

  // As input.* and types.*. The table gives out no credential.
  void bind(SettingTable& table);
  // The defaults of a catalogue, and those settings that it has, as items.*.
  static InputSettings of_catalogue() { return {.missing = {}}; }
  void bind_catalogue(SettingTable& table);
  // For a file or a request, which has no keys: a field that comes only from the key goes by its common names.
  InputSettings without_key_paths() const;
  // Whether a record with Freshet's own field names might be read otherwise, or left out.
  bool reshapes_records() const;
  // Whether its records are rows of a table, with a primary key.
  bool is_change_stream() const { return !row.empty() || !deleted.empty(); }
  // A vendor's preset knows its format's fields, whereas a change stream's knows only the envelope.
  bool has_vendor_preset() const { return !preset.empty() && row.empty(); }
};

// The steps of a JSON path: keys, and `[*]`, `[N]` or a test such as `[key=size]` for the elements of an array.
// Throws UsageError.
std::vector<std::string> split_path(std::string_view path);
// The test of such a step, if it is one.
std::optional<FilterCondition> test_of_step(std::string_view step);

}  // namespace freshet
