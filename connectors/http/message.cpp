#include "connectors/http/message.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>

#include "connectors/common/log.h"
#include "connectors/formats/json_text.h"
#include "connectors/formats/rejection.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// Browsers and curl leave characters such as | and [ as they are, though the standard wants them escaped.
std::string with_strays_escaped(std::string_view target) {
  constexpr auto kAllowed = boost::urls::pchars + '/' + '?' + '%';
  std::string escaped;
  for (const char letter : target)
    escaped += kAllowed(letter) ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  return escaped;
}

std::string decoded_part(boost::urls::pct_string_view part, bool is_in_query) {
  boost::urls::encoding_opts options;
  options.space_as_plus = is_in_query;
  std::string decoded = part.decode(options);
  if (!is_utf8(decoded)) throw HttpRefusal(400, "the URL is not UTF-8; percent-encode the bytes of UTF-8 text");
  return decoded;
}

}  // namespace

HttpResponse http_error(int status, std::string_view message) { return {status, json_of_field("error", message)}; }

HttpResponse response_to_exception() {
  try {
    throw;
  } catch (const HttpRefusal& refusal) {
    return http_error(refusal.status, refusal.what());
  } catch (const RequestError& error) {
    return http_error(400, error.what());
  } catch (const std::exception& error) {
    log_error(fmt::format("a request failed: {}", error.what()));
    return http_error(500, "the request failed; the service's log has the cause");
  }
}

HttpTarget::HttpTarget(std::string_view target) {
  if (!target.starts_with('/')) throw HttpRefusal(400, "the request's target must start with /");
  const std::string escaped = with_strays_escaped(target);
  const auto url = boost::urls::parse_origin_form(escaped);
  if (!url) throw HttpRefusal(400, "the URL has a % that starts no escape; write it as %25");
  for (const boost::urls::pct_string_view segment : url->encoded_segments())
    segments_.push_back(decoded_part(segment, false));
  if (segments_.empty()) segments_.emplace_back();
  for (const boost::urls::param_pct_view parameter : url->encoded_params()) {
    if (parameter.has_value || !parameter.key.empty())
      parameters_.emplace_back(decoded_part(parameter.key, true),
                               std::string(parameter.value.begin(), parameter.value.end()));
  }
}

bool HttpTarget::has(std::string_view name) const {
  return std::ranges::any_of(parameters_, [&](const auto& parameter) { return parameter.first == name; });
}

std::string HttpTarget::value(std::string_view name) const {
  const std::string* found = nullptr;
  for (const auto& [given, text] : parameters_) {
    if (given != name) continue;
    if (found != nullptr) throw HttpRefusal(400, fmt::format("give {} only once", name));
    found = &text;
  }
  return found == nullptr ? "" : decoded_part(*found, true);
}

std::vector<std::string> HttpTarget::values(std::string_view name) const {
  std::vector<std::string> all;
  for (const auto& [given, text] : parameters_) {
    if (given != name) continue;
    std::vector<std::string> pieces;
    for (const std::string& piece : boost::split(pieces, text, [](char letter) { return letter == ','; })) {
      if (!piece.empty()) all.push_back(decoded_part(piece, true));
    }
  }
  return all;
}

std::vector<std::pair<std::string, std::string>> HttpTarget::starting_with(std::string_view prefix) const {
  std::vector<std::pair<std::string, std::string>> found;
  for (const auto& [name, text] : parameters_) {
    if (name.starts_with(prefix)) found.emplace_back(name, decoded_part(text, true));
  }
  return found;
}

void HttpTarget::allow_only(const std::vector<std::string_view>& names) const {
  for (const auto& parameter : parameters_) {
    const auto allows = [&given = parameter.first](std::string_view name) {
      return name.ends_with("NAME") ? given.starts_with(name.substr(0, name.rfind("NAME"))) : given == name;
    };
    if (std::ranges::any_of(names, allows)) continue;
    throw HttpRefusal(400, fmt::format("unknown parameter '{}'; this route takes {}", excerpt(parameter.first),
                                       names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
  }
}

}  // namespace freshet
