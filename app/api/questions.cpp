#include "app/api/questions.h"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>

#include "connectors/formats/rejection.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

std::size_t asked_count(std::string_view name, const std::string& text, std::size_t least, std::size_t most) {
  std::size_t count = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || rest != text.data() + text.size() || count < least || count > most)
    throw HttpRefusal(400, fmt::format("{} must be a whole number from {} to {}", name, least, most));
  return count;
}

void append_asked_ids(std::string_view name, std::vector<std::string> more, std::size_t most,
                      std::vector<std::string>& ids) {
  if (ids.size() + more.size() > most) throw HttpRefusal(400, fmt::format("{} takes at most {} ids", name, most));
  for (std::string& id : more) ids.push_back(checked_id(fmt::format("an id in {}", name), std::move(id)));
}

// A page cannot send this type to another site without a preflight, which is never granted.
boost::json::object posted_object(const HttpRequest& request) {
  const std::string_view type = request.content_type;
  if (lowercase(trimmed(type.substr(0, type.find(';')))) != "application/json")
    throw HttpRefusal(415, "send the header `Content-Type: application/json`");
  boost::json::error_code error;
  boost::json::value body = boost::json::parse(request.body, error);
  if (error) throw HttpRefusal(400, "the body is not JSON: " + error.message());
  if (!body.is_object()) throw HttpRefusal(400, "the body must be a JSON object");
  return std::move(body.get_object());
}

// As in an event, an integer means its digits.
std::string posted_text(std::string_view name, const boost::json::value& value) {
  if (value.is_string()) return std::string(value.get_string());
  if (value.is_int64() || value.is_uint64()) return boost::json::serialize(value);
  throw HttpRefusal(400, fmt::format("{} takes strings, or integers of up to 64 bits", name));
}

std::vector<std::string> posted_texts(std::string_view name, const boost::json::value& value) {
  if (!value.is_array()) throw HttpRefusal(400, fmt::format("{} must be an array of ids", name));
  std::vector<std::string> texts;
  for (const boost::json::value& element : value.get_array()) texts.push_back(posted_text(name, element));
  return texts;
}

}  // namespace

std::string checked_id(std::string_view name, std::string id) {
  if (id.empty() || id.size() > kMaxIdBytes)
    throw HttpRefusal(400, fmt::format("{} must be given, with 1 to {} bytes", name, kMaxIdBytes));
  return id;
}

ListFilter filter_of(const HttpTarget& target) {
  target.allow_only({"k", "offset", "tag", "exclude"});
  ListFilter filter{.tag = target.value("tag")};
  if (target.has("k")) filter.k = asked_count("k", target.value("k"), 1, kLongestList);
  if (target.has("offset")) filter.offset = asked_count("offset", target.value("offset"), 0, kGreatestOffset);
  append_asked_ids("exclude", target.values("exclude"), kMostExcluded, filter.exclude);
  return filter;
}

BasketQuestion basket_of(const HttpRequest& request, const HttpTarget& target) {
  BasketQuestion question{.filter = filter_of(target)};
  ListFilter& filter = question.filter;
  const boost::json::object body = posted_object(request);
  if (!body.contains("items")) throw HttpRefusal(400, R"(the body needs items, such as {"items":["m7","m9"]})");
  for (const auto& field : body) {
    const std::string_view name = field.key();
    if (field.value().is_null()) continue;
    if (name == "items") {
      append_asked_ids(name, posted_texts(name, field.value()), kLargestBasket, question.items);
    } else if (name == "exclude") {
      append_asked_ids(name, posted_texts(name, field.value()), kMostExcluded, filter.exclude);
    } else if (name == "k") {
      filter.k = asked_count(name, boost::json::serialize(field.value()), 1, kLongestList);
    } else if (name == "offset") {
      filter.offset = asked_count(name, boost::json::serialize(field.value()), 0, kGreatestOffset);
    } else if (name == "tag") {
      filter.tag = posted_text(name, field.value());
    } else {
      throw HttpRefusal(
          400, fmt::format("unknown field '{}'; the body takes items, k, offset, tag, exclude", excerpt(name)));
    }
  }
  return question;
}

Event click_of(const HttpRequest& request) {
  const boost::json::object body = posted_object(request);
  const auto id = [&body](const char* name) {
    return checked_id(name, body.contains(name) ? posted_text(name, body.at(name)) : "");
  };
  return {.user = id("user"), .item = id("item"), .type = "click"};
}

}  // namespace freshet
