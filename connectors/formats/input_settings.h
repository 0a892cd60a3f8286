#pragma once

#include "connectors/formats/fields.h"
#include "connectors/formats/timestamps.h"
#include "engine/settings.h"

namespace freshet {

// One part of input.filter, such as `event=view|buy` or `context.bot!=true`.
struct FilterCondition {
  std::string path;
  bool negated = false;
  std::vector<std::string> values;

  bool lists(std::string_view value) const;
};

struct RegistrySettings {
  std::string url;
  std::string user;
  std::string password;
  std::string token;
  std::string ca_file;

  // Without the credentials that the URL may hold.
  std::string public_url() const;
};

struct InputSettings {
  // As the only source of a field: do not read it.
  static constexpr std::string_view kNoSource = "none";

  // For each field, the columns or JSON paths to try in turn. Without any, the common names are looked for.
  std::array<std::vector<std::string>, kFieldCount> sources;
  std::vector<std::string> columns;
  std::vector<FilterCondition> filter;
  std::string default_type;
  DateStyle dates = DateStyle::kAuto;
  bool whole_ids = false;
  RegistrySettings registry;
  // A copy of the engine's `ratings.scale`, so not in the table.
  std::optional<RatingScale> rating_scale;

  // The table gives out no credential.
  void bind(SettingTable& table);
  // Whether a record with Freshet's own field names might be read otherwise, or left out.
  bool reshapes_records() const;
};

// The steps of a JSON path: keys, and `[*]` or `[N]` for the elements of an array. Throws UsageError.
std::vector<std::string> split_path(std::string_view path);

}  // namespace freshet
