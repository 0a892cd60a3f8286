#include <algorithm>
#include <boost/json.hpp>

#include "app/inspection/sample.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxSurveyedPaths = 500, kMaxSurveyedBytes = 100;

void survey_value(const boost::json::value& value, const std::string& path, Survey& survey) {
  if (const boost::json::object* object = value.if_object()) {
    for (const auto& member : *object) {
      std::string inner = path.empty() ? "" : path + '.';
      for (const char letter : member.key()) inner.append(letter == '.' && !path.empty() ? "\\" : "").push_back(letter);
      survey_value(member.value(), inner, survey);
    }
  } else if (const boost::json::array* array = value.if_array()) {
    for (const boost::json::value& element : *array) survey_value(element, path.empty() ? "" : path + "[*]", survey);
  } else if (!value.is_null() && !path.empty()) {
    survey.add(path, value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value));
  }
}

}  // namespace

void Survey::add(const std::string& path, std::string_view value) {
  if (value.empty()) return;
  if (std::ranges::find(paths, path) == paths.end()) {
    if (paths.size() >= kMaxSurveyedPaths) return;
    paths.push_back(path);
  }
  rows.back().emplace(path, value.substr(0, kMaxSurveyedBytes));
}

void Survey::add_json(std::string_view json, const std::string& path) {
  boost::json::error_code ignored;
  survey_value(boost::json::parse(json, ignored), path, *this);
}

}  // namespace freshet
