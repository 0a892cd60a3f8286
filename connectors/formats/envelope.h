#pragma once

#include "connectors/formats/input_settings.h"
#include "connectors/formats/json_scanner.h"

namespace freshet {

// What a record of a change stream says. The texts last until the envelope opens the next.
struct Change {
  std::string_view row;         // Empty if the record is the row itself.
  std::string_view former_row;  // The values that an update replaced. It may lack the columns that did not change.
  bool deleted = false;
  RawValue time;

  // Returns the whole row as it was before an update.
  std::string row_before() const;
};

// Reads input.row, input.former_row, input.deleted and input.changed_at. For one thread at a time.
class Envelope {
 public:
  explicit Envelope(const InputSettings& settings);

  static bool is_needed(const InputSettings& settings) { return settings.is_change_stream(); }

  Verdict open(std::string_view json, Change& change);

 private:
  std::vector<FilterCondition> deleted_;
  JsonScanner scanner_;
};

// Adds the paths for this slot, ranked in their order.
void want_paths(const std::vector<std::string>& paths, std::uint8_t slot, std::vector<WantedPath>& wanted);
// Each gets a slot of its own, counted from JsonHit::kFirstCondition.
void want_conditions(const std::vector<FilterCondition>& conditions, std::vector<WantedPath>& wanted);

}  // namespace freshet
