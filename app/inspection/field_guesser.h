#pragma once

#include <set>

#include "connectors/formats/survey.h"
#include "engine/events/event_types.h"

namespace freshet {

struct FieldGuess {
  std::vector<std::string> paths;  // To be tried in turn. Empty if nothing fits.
  bool by_name = false;            // If false, the guess rests only on the values or the column order.
  std::string line_id;             // A path whose name suggests the item, but which holds the ids of order lines.
};

// Guesses which of a survey's paths holds each field. No path is assigned twice. Not thread-safe.
class FieldGuesser {
 public:
  FieldGuesser(const Survey& survey, const EventTypes& types) : survey_(survey), types_(types) {}

  // Picks paths whose names suggest the field and whose values do not contradict that. The type, the rating and the
  // time can also be recognised by their values alone.
  FieldGuess guess(Field field);
  // Returns the unassigned paths whose values could be user or item ids, in the survey's order.
  std::vector<std::string> possible_ids() const;
  // Returns the unassigned paths that hold only 0 and 1, or false and true.
  std::vector<std::string> flags() const;
  void reserve(const std::string& path) { taken_.insert(path); }

  // Why the path cannot hold the field, such as "never varies"; empty if it can.
  std::string_view objection(Field field, const std::string& path) const;
  // Returns the path of the item ids if the sample looks like a catalogue: its rows describe items, and name no user.
  std::optional<std::string> catalogue_id() const;

 private:
  const std::vector<std::string>& values_at(const std::string& path) const { return survey_.at(path).texts; }
  std::string drop_line_ids(std::vector<std::string>& candidates) const;
  bool values_fit(Field field, const std::string& path) const;
  std::optional<int> rank_of(const std::string& path, Field field) const;
  std::vector<std::string> named_paths(Field field) const;

  const Survey& survey_;
  const EventTypes& types_;
  std::set<std::string> taken_;
};

}  // namespace freshet
