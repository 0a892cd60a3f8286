#include "app/api/questions.h"

#include <boost/json/parse.hpp>

#include "connectors/formats/attributes.h"
#include "engine/base/text.h"

namespace freshet {
// Requiring JSON prevents cross-site requests: a browser sends this type to another site only after a CORS preflight,
// which is never granted.
const std::string& posted_json(const HttpRequest& request) {
  const std::string_view type = request.content_type;
  if (lowercase(trimmed(type.substr(0, type.find(';')))) != "application/json")
    throw HttpRefusal(415, "send the header `Content-Type: application/json`");
  return request.body;
}

Request ListQuestion::resolved(const std::function<bool(const std::string&)>& is_known) const {
  Request whole = request;
  for (const std::string& text : ambiguous_excludes) {
    append_checked_ids("exclude", is_known(text) ? std::vector{text} : split_texts(text, ","), kMostExcluded,
                       whole.filter.exclude);
  }
  return whole;
}

ListQuestion list_question_of(const HttpTarget& target, std::string_view also) {
  constexpr std::string_view kParamPrefix = "params.", kContextPrefix = "context.";
  std::vector<std::string_view> names = {"k",      "offset", "tag",         "exclude",     "scenario",
                                         "filter", "time",   "params.NAME", "context.NAME"};
  if (!also.empty()) names.push_back(also);
  target.allow_only(names);

  ListQuestion question{{.scenario = target.value("scenario"),
                         .filter = {.tag = target.value("tag"), .condition = target.value("filter")}}};
  ListFilter& filter = question.request.filter;
  if (target.has("k")) {
    if (target.has("scenario")) {
      set_requested_k(target.value("k"), kLongestList, question.request);
    } else {
      filter.k = checked_count("k", target.value("k"), 1, kLongestList);
    }
  }
  if (target.has("offset")) filter.offset = checked_count("offset", target.value("offset"), 0, kGreatestOffset);
  if (target.has("time")) filter.time = checked_time(target.value("time"));
  for (const auto& [name, text] : target.starting_with(kParamPrefix))
    add_spelled_param(name.substr(kParamPrefix.size()), text, filter.params);
  for (const auto& [name, text] : target.starting_with(kContextPrefix))
    add_spelled_context(name.substr(kContextPrefix.size()), text, question.request.context);
  std::vector<std::string> ids;
  for (std::string& text : target.values("exclude"))
    (text.find(',') == std::string::npos ? ids : question.ambiguous_excludes).push_back(std::move(text));
  append_checked_ids("exclude", std::move(ids), kMostExcluded, filter.exclude);
  return question;
}

Event click_of(const HttpRequest& request) {
  boost::json::error_code error;
  const boost::json::value body = boost::json::parse(posted_json(request), error);
  if (!body.is_object()) throw HttpRefusal(400, "the body must be a JSON object");
  const auto id = [&body](const char* name) {
    const boost::json::value* value = body.get_object().if_contains(name);
    return checked_id(name, value != nullptr && value->is_string() ? std::string(value->get_string()) : "");
  };
  return {.user = id("user"), .item = id("item"), .type = "click"};
}

}  // namespace freshet
