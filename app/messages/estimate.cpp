#include "app/messages/estimate.h"

#include <boost/json/value.hpp>

namespace freshet {

boost::json::value estimate_json(const std::optional<Estimate>& estimate) {
  if (!estimate) return nullptr;
  if (!estimate->interval) return boost::json::object{{"value", estimate->value}, {"low", nullptr}, {"high", nullptr}};
  return boost::json::object{
      {"value", estimate->value}, {"low", estimate->interval->low}, {"high", estimate->interval->high}};
}

}  // namespace freshet
