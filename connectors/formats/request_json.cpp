#include "connectors/formats/request_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <cmath>

#include "connectors/formats/context.h"
#include "connectors/formats/rejection.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/events/times.h"

namespace freshet {
namespace {

// As in an event, an integer means its digits.
std::string requested_text(std::string_view name, const boost::json::value& value) {
  if (value.is_string()) return std::string(value.get_string());
  if (value.is_int64() || value.is_uint64()) return boost::json::serialize(value);
  // A data frame turns a column of integers into floats once a value is missing.
  constexpr double kLargestExact = 0x1p53;
  if (const double* number = value.if_double();
      number != nullptr && std::abs(*number) < kLargestExact && *number == std::trunc(*number))
    return std::to_string(static_cast<std::int64_t>(*number));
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

void add_checked_context(std::string_view name, AttributeValue value, AttributeValues& context) {
  if (const std::string flaw = add_to_context(name, std::move(value), context); !flaw.empty()) throw RequestError(flaw);
}

AttributeValues requested_context(const boost::json::value& given) {
  if (!given.is_object()) throw RequestError(R"(context must be an object, such as {"country":"DE"})");
  AttributeValues context;
  for (const auto& each : given.get_object()) {
    const boost::json::value& value = each.value();
    if (value.is_null()) continue;
    const bool is_plain = value.is_primitive() && (!value.is_double() || std::isfinite(value.get_double()));
    add_checked_context(each.key(), is_plain ? requested_scalar(each.key(), value) : AttributeValue::list({}), context);
  }
  return context;
}

// Without an exponent, which Boost.JSON gives every fraction.
std::string spelled_out(const boost::json::value& number) {
  return number.is_double() ? fmt::format("{:f}", number.get_double()) : boost::json::serialize(number);
}

// The two fields of each object in an array of boosts or pins.
std::vector<std::pair<const boost::json::value*, const boost::json::value*>> requested_pairs(
    std::string_view name, const boost::json::value& given, const char* first, const char* second, std::size_t most) {
  const auto refuse = [&] {
    throw RequestError(
        fmt::format("{} must be an array of up to {} objects, each with `{}` and `{}`", name, most, first, second));
  };
  if (!given.is_array() || given.get_array().size() > most) refuse();
  std::vector<std::pair<const boost::json::value*, const boost::json::value*>> pairs;
  for (const boost::json::value& each : given.get_array()) {
    const boost::json::object* const object = each.if_object();
    if (object == nullptr || object->size() != 2 || !object->contains(first) || !object->contains(second)) refuse();
    pairs.emplace_back(&each.at(first), &each.at(second));
  }
  return pairs;
}

std::vector<RequestedBoost> requested_boosts(const boost::json::value& given) {
  std::vector<RequestedBoost> boosts;
  for (const auto& [when, by] : requested_pairs("boosts", given, "when", "by", kMostBoosts)) {
    if (!when->is_string() || trimmed(when->get_string()).empty())
      throw RequestError(R"(a boost's `when` must be a condition, such as "margin > 0.4")");
    const double factor = by->is_number() ? by->to_number<double>() : 0;
    if (factor < kLeastBoost || factor > kGreatestBoost)
      throw RequestError(fmt::format("a boost's `by` must be a number from {} to {}", kLeastBoost, kGreatestBoost));
    boosts.push_back({std::string(when->get_string()), factor});
  }
  return boosts;
}

std::vector<Pin> requested_pins(const boost::json::value& given) {
  std::vector<Pin> pins;
  for (const auto& [item, at] : requested_pairs("pins", given, "item", "at", kMostPins)) {
    pins.push_back({checked_id("a pin's `item`", requested_text("a pin's `item`", *item)),
                    checked_count("a pin's `at`", boost::json::serialize(*at), 1, kLastPinnedPlace)});
  }
  std::ranges::sort(pins, {}, &Pin::at);
  if (std::ranges::adjacent_find(pins, {}, &Pin::at) != pins.end()) throw RequestError("two pins have the same place");
  return pins;
}

boost::json::value parsed_request(std::string_view json) {
  boost::json::error_code error;
  boost::json::value parsed = boost::json::parse(json, error);
  if (error) throw RequestError("the request is not JSON: " + error.message());
  return parsed;
}

Request request_from(const boost::json::value& parsed, Request request) {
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
      set_requested_k(boost::json::serialize(value), ranks ? kMostCandidates : kLongestList, request);
    } else if (name == "context") {
      request.context = requested_context(value);
    } else if (name == "offset") {
      filter.offset = checked_count(name, boost::json::serialize(value), 0, ranks ? kMostCandidates : kGreatestOffset);
    } else if (name == "tag") {
      filter.tag = requested_text(name, value);
    } else if (name == "time") {
      filter.time = checked_time(value.is_string() ? std::string(value.get_string()) : spelled_out(value));
    } else if (name == "boosts") {
      request.boosts = requested_boosts(value);
    } else if (name == "pins") {
      request.pins = requested_pins(value);
    } else {
      throw RequestError(
          fmt::format("unknown field '{}'; a request takes scenario, user, session, items, candidates, filter, params, "
                      "k, offset, tag, exclude, time, boosts, pins, context",
                      excerpt(name)));
    }
  }
  return request;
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

void add_spelled_context(std::string_view name, std::string_view text, AttributeValues& context) {
  add_checked_context(name, AttributeValue::spelled(text), context);
}

void set_requested_k(std::string_view text, std::size_t longest_list, Request& request) {
  std::size_t k = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), k);
  if (error != std::errc{} || rest != text.end() || k == 0 || k > kLargestAudience) {
    throw RequestError(
        fmt::format("k must be a whole number from 1 to {}, or to {} for an audience", longest_list, kLargestAudience));
  }
  request.filter.k = k;
  request.longest_list = longest_list;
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

Time checked_time(std::string_view text) {
  const std::optional<Time> time = parse_time(text);
  if (!time) throw RequestError("time must be a date, such as 2024-06-01T10:00:00Z, or an epoch number");
  return *time;
}

Request parse_request(std::string_view json, Request request) {
  return request_from(parsed_request(json), std::move(request));
}

Requests parse_requests(std::string_view json, const Request& common) {
  const boost::json::value parsed = parsed_request(json);
  if (!parsed.is_array()) return {{request_from(parsed, common)}};
  if (parsed.get_array().empty() || parsed.get_array().size() > kMostRequestsOfAPage)
    throw RequestError(fmt::format("a page takes 1 to {} requests", kMostRequestsOfAPage));
  Requests page{.is_page = true};
  for (const boost::json::value& each : parsed.get_array()) {
    try {
      page.all.push_back(request_from(each, common));
    } catch (const RequestError& error) {
      throw RequestError(fmt::format("request {}: {}", page.all.size() + 1, error.what()));
    }
  }
  return page;
}

}  // namespace freshet
