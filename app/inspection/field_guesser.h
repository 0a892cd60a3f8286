#pragma once

#include <set>

#include "connectors/formats/survey.h"
#include "engine/events/event_types.h"

namespace freshet {

struct FieldGuess {
  std::vector<std::string> paths;  // To be tried in turn. Empty if nothing fits.
  bool by_name = false;            // Otherwise only the values, or the order, speak for it.
  std::string line_id;             // A path that is named like the item, but numbers the lines of orders.
};

// Guesses where a survey has each field. No path is given out twice. For one thread at a time.
class FieldGuesser {
 public:
  FieldGuesser(const Survey& survey, const EventTypes& types) : survey_(survey), types_(types) {}

  // By a name whose values do not belie it; for the type, the rating and the time also by values alone.
  FieldGuess guess(Field field);
  // The free paths whose values could be those of users or items, in their order.
  std::vector<std::string> possible_ids() const;
  // The free paths that hold only 0 and 1, or false and true.
  std::vector<std::string> flags() const;
  void reserve(const std::string& path) { taken_.insert(path); }

  // Why the path cannot hold the field, such as "never varies"; empty if it can.
  std::string_view objection(Field field, const std::string& path) const;
  // If the rows describe items, and nobody acts in them: the path of their ids.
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
