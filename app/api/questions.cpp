#include "app/api/questions.h"

#include <boost/json/parse.hpp>

#include "engine/base/text.h"

namespace freshet {
namespace {

// A page cannot send this type to another site without a preflight, which is never granted.
const std::string& posted_json(const HttpRequest& request) {
  const std::string_view type = request.content_type;
  if (lowercase(trimmed(type.substr(0, type.find(';')))) != "application/json")
    throw HttpRefusal(415, "send the header `Content-Type: application/json`");
  return request.body;
}

}  // namespace

ListFilter filter_of(const HttpTarget& target) {
  target.allow_only({"k", "offset", "tag", "exclude"});
  ListFilter filter{.tag = target.value("tag")};
  if (target.has("k")) filter.k = checked_count("k", target.value("k"), 1, kLongestList);
  if (target.has("offset")) filter.offset = checked_count("offset", target.value("offset"), 0, kGreatestOffset);
  append_checked_ids("exclude", target.values("exclude"), kMostExcluded, filter.exclude);
  return filter;
}

Request posted_request(const HttpRequest& request, const HttpTarget& target) {
  return parse_request(posted_json(request), {.filter = filter_of(target)});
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
