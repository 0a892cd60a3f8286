#include "connectors/formats/json_text.h"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>

#include "connectors/formats/list_json.h"

namespace freshet {

std::string json_text(const boost::json::value& json, std::optional<int> decimals) {
  std::vector<std::string> parts;
  switch (json.kind()) {
    case boost::json::kind::object:
      for (const auto& field : json.get_object())
        parts.push_back(json_string(field.key()) + ":" + json_text(field.value(), decimals));
      return fmt::format("{{{}}}", fmt::join(parts, ","));
    case boost::json::kind::array:
      for (const boost::json::value& element : json.get_array()) parts.push_back(json_text(element, decimals));
      return fmt::format("[{}]", fmt::join(parts, ","));
    case boost::json::kind::string: return json_string(json.get_string());
    case boost::json::kind::double_:
      return decimals ? fmt::format("{:.{}f}", json.get_double(), *decimals) : fmt::format("{}", json.get_double());
    default: return boost::json::serialize(json);
  }
}

std::string json_of_field(std::string_view name, std::string_view text) {
  return json_text(boost::json::object{{name, text}});
}

}  // namespace freshet
