#pragma once

#include <set>

#include "app/inspection/sample.h"

namespace freshet {

struct FieldGuess {
  std::vector<std::string> paths;  // To be tried in turn. Empty if nothing fits.
  bool by_name = false;            // Otherwise only the values, or the order, speak for it.
};

// Guesses where a survey has each field. No path is given out twice. For one thread at a time.
class FieldGuesser {
 public:
  FieldGuesser(const Survey& survey, const EventTypes& types) : survey_(survey), types_(types) {}

  // By names, and for the type, the rating and the time also by values.
  FieldGuess guess(Field field);
  // The first path that is still free and nearly always filled.
  FieldGuess guess_by_order();
  void reserve(const std::string& path) { taken_.insert(path); }

  // Whether the file reads like `item::title::genres`.
  bool looks_like_catalogue() const;

 private:
  std::vector<std::string_view> values_at(const std::string& path) const;
  bool values_fit(Field field, const std::string& path) const;
  std::vector<std::string> named_paths(Field field) const;

  const Survey& survey_;
  const EventTypes& types_;
  std::set<std::string> taken_;
};

// The weight of the built-in type that a name such as `product_viewed` speaks of; 0 if none, or if it undoes one.
Hundredths guess_weight(const std::string& type, const EventTypes& types);

}  // namespace freshet
