#include "connectors/http/message.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "connectors/formats/list_json.h"
#include "connectors/formats/rejection.h"

namespace freshet {
namespace {

std::vector<std::string_view> target_pieces(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t first = 0; first <= text.size();) {
    const std::size_t end = std::min(text.find(separator, first), text.size());
    pieces.push_back(text.substr(first, end - first));
    first = end + 1;
  }
  return pieces;
}

std::string percent_decoded(std::string_view text) {
  if (text.empty()) return "";
  for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    if (at + 2 >= text.size() || text.find_first_not_of("0123456789abcdefABCDEF", at + 1) <= at + 2)
      throw HttpRefusal(400, "the URL has a % that starts no escape; write it as %25");
  }
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> bytes(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  std::string decoded(bytes.get(), size);
  if (!is_utf8(decoded)) throw HttpRefusal(400, "the URL is not UTF-8; percent-encode the bytes of UTF-8 text");
  return decoded;
}

std::string form_decoded(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decoded(spaced);
}

}  // namespace

HttpResponse http_error(int status, std::string_view message) {
  return {status, fmt::format(R"({{"error":{}}})", json_string(message))};
}

HttpTarget::HttpTarget(std::string_view target) {
  if (!target.starts_with('/')) throw HttpRefusal(400, "the request's target must start with /");
  const std::size_t mark = std::min(target.find('?'), target.size());
  for (const std::string_view segment : target_pieces(target.substr(1, mark - 1), '/'))
    segments_.push_back(percent_decoded(segment));
  for (const std::string_view parameter : target_pieces(target.substr(std::min(mark + 1, target.size())), '&')) {
    if (parameter.empty()) continue;
    const std::size_t equals = std::min(parameter.find('='), parameter.size());
    parameters_.emplace_back(form_decoded(parameter.substr(0, equals)),
                             parameter.substr(std::min(equals + 1, parameter.size())));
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
  return found == nullptr ? "" : form_decoded(*found);
}

std::vector<std::string> HttpTarget::values(std::string_view name) const {
  std::vector<std::string> all;
  for (const auto& [given, text] : parameters_) {
    if (given != name) continue;
    for (const std::string_view piece : target_pieces(text, ',')) {
      if (!piece.empty()) all.push_back(form_decoded(piece));
    }
  }
  return all;
}

void HttpTarget::allow_only(std::initializer_list<std::string_view> names) const {
  for (const auto& parameter : parameters_) {
    if (std::ranges::find(names, parameter.first) != names.end()) continue;
    throw HttpRefusal(400, fmt::format("unknown parameter '{}'; this route takes {}", excerpt(parameter.first),
                                       fmt::join(names, ", ")));
  }
}

}  // namespace freshet
