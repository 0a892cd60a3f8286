#include "connectors/formats/request_json.h"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <cmath>

#include "connectors/formats/rejection.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// As in an event, an integer means its digits.
std::string requested_text(std::string_view name, const boost::json::value& value) {
  if (value.is_string()) return std::string(value.get_string());
  if (value.is_int64() || value.is_uint64()) return boost::json::serialize(value);
  throw RequestError(fmt::format("{} takes strings, or integers of up to 64 bits", name));
}

void append_requested_ids(std::string_view name, const boost::json::value& value, std::size_t most,
                          std::vector<std::string>& ids) {
  if (!value.is_array()) throw RequestError(fmt::format("{} must be an array of ids", name));
  std::vector<std::string> texts;
  texts.reserve(value.get_array().size());
  for (const boost::json::value& element : value.get_array()) texts.push_back(requested_text(name, element));
  append_checked_ids(name, std::move(texts), most, ids);
}

AttributeValue requested_scalar(std::string_view name, const boost::json::value& value) {
  if (value.is_string()) return AttributeValue::text(std::string(value.get_string()));
  if (value.is_double() && std::isfinite(value.get_double())) return AttributeValue::number(value.get_double());
  if (value.is_bool() || value.is_int64() || value.is_uint64())
    return AttributeValue::spelled(boost::json::serialize(value));
  throw RequestError(fmt::format("params.{} must be text, a number, a boolean or an array of those", excerpt(name)));
}

void add_checked_param(std::string_view name, AttributeValue value, AttributeValues& params) {
  if (value.texts.size() > kMostParamValues)
    throw RequestError(fmt::format("params.{} takes at most {} values", excerpt(name), kMostParamValues));
  params[std::string(name)] = std::move(value);
  if (params.size() > kMostParams) throw RequestError(fmt::format("there can be {} params at most", kMostParams));
}

void add_requested_params(const boost::json::value& given, AttributeValues& params) {
  if (!given.is_object()) throw RequestError(R"(params must be an object, such as {"country":"DE"})");
  for (const auto& param : given.get_object()) {
    if (const boost::json::array* elements = param.value().if_array()) {
      std::vector<std::string> texts;
      texts.reserve(elements->size());
      for (const boost::json::value& each : *elements) texts.push_back(requested_scalar(param.key(), each).texts[0]);
      add_checked_param(param.key(), AttributeValue::list(std::move(texts)), params);
    } else if (!param.value().is_null()) {
      add_checked_param(param.key(), requested_scalar(param.key(), param.value()), params);
    }
  }
}

}  // namespace

std::string checked_id(std::string_view name, std::string id) {
  if (id.empty() || id.size() > kMaxIdBytes)
    throw RequestError(fmt::format("{} must be given, with 1 to {} bytes", name, kMaxIdBytes));
  return id;
}

std::size_t checked_count(std::string_view name, std::string_view text, std::size_t least, std::size_t most) {
  std::size_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || rest != text.end() || count < least || count > most)
    throw RequestError(fmt::format("{} must be a whole number from {} to {}", name, least, most));
  return count;
}

void append_checked_ids(std::string_view name, std::vector<std::string> more, std::size_t most,
                        std::vector<std::string>& ids) {
  if (ids.size() + more.size() > most) throw RequestError(fmt::format("{} takes at most {} ids", name, most));
  const std::string each = fmt::format("an id in {}", name);
  ids.reserve(ids.size() + more.size());
  for (std::string& id : more) ids.push_back(checked_id(each, std::move(id)));
}

void add_spelled_param(std::string_view name, std::string_view text, AttributeValues& params) {
  const auto known = params.find(std::string(name));
  if (known == params.end()) return add_checked_param(name, AttributeValue::spelled(text), params);
  known->second.texts.emplace_back(text);
  add_checked_param(name, AttributeValue::list(std::move(known->second.texts)), params);
}

AttributeValues params_from_flags(const std::vector<std::string>& flags) {
  AttributeValues params;
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    if (equals == std::string::npos) throw RequestError(fmt::format("--param takes NAME=VALUE, not '{}'", flag));
    add_spelled_param(flag.substr(0, equals), flag.substr(equals + 1), params);
  }
  return params;
}

Request parse_request(std::string_view json, Request request) {
  boost::json::error_code error;
  const boost::json::value parsed = boost::json::parse(json, error);
  if (error) throw RequestError("the request is not JSON: " + error.message());
  if (!parsed.is_object()) throw RequestError(R"(the request must be a JSON object, such as {"user":"ann"})");
  const boost::json::value* candidates = parsed.get_object().if_contains("candidates");
  const bool ranks = candidates != nullptr && !candidates->is_null();

  ListFilter& filter = request.filter;
  for (const auto& field : parsed.get_object()) {
    const std::string_view name = field.key();
    const boost::json::value& value = field.value();
    if (value.is_null()) continue;
    if (name == "scenario") {
      request.scenario = requested_text(name, value);
    } else if (name == "user") {
      request.user = checked_id(name, requested_text(name, value));
    } else if (name == "session") {
      append_requested_ids(name, value, kLongestSession, request.session);
    } else if (name == "items") {
      append_requested_ids(name, value, kLargestBasket, request.items);
    } else if (name == "candidates") {
      append_requested_ids(name, value, kMostCandidates, request.candidates.emplace());
    } else if (name == "exclude") {
      append_requested_ids(name, value, kMostExcluded, filter.exclude);
    } else if (name == "filter") {
      if (!value.is_string()) throw RequestError(R"(filter must be a string, such as "price < 10")");
      filter.condition = std::string_view(value.get_string());
    } else if (name == "params") {
      add_requested_params(value, filter.params);
    } else if (name == "k") {
      filter.k = checked_count(name, boost::json::serialize(value), 1, ranks ? kMostCandidates : kLongestList);
    } else if (name == "offset") {
      filter.offset = checked_count(name, boost::json::serialize(value), 0, ranks ? kMostCandidates : kGreatestOffset);
    } else if (name == "tag") {
      filter.tag = requested_text(name, value);
    } else {
      throw RequestError(
          fmt::format("unknown field '{}'; a request takes scenario, user, session, items, candidates, filter, params, "
                      "k, offset, tag, exclude",
                      excerpt(name)));
    }
  }
  return request;
}

}  // namespace freshet
