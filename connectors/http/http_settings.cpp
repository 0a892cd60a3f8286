#include "connectors/http/http_settings.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <charconv>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

std::string without_brackets(std::string_view host) {
  return std::string(host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host);
}

void parse_listen(const std::string& text, HttpSettings& settings) {
  settings.enabled = text != "off";
  if (!settings.enabled) return;
  const std::size_t colon = text.rfind(':');
  const std::string host = text.substr(0, colon);
  settings.address = host == "localhost" ? "127.0.0.1" : without_brackets(host);
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + colon + 1, end, settings.port);
  in6_addr unused{};
  if (colon == std::string::npos || error != std::errc{} || rest != end ||
      inet_pton(host.starts_with('[') ? AF_INET6 : AF_INET, settings.address.c_str(), &unused) != 1) {
    throw UsageError("expected off, or an IP address and a port, such as 127.0.0.1:8470, 0.0.0.0:8470 or [::1]:8470");
  }
}

}  // namespace

void HttpSettings::bind(SettingTable& table) {
  table.add_custom(
      "http.listen", "An IP address and a port, or `off`",
      [this](const std::string& text) { parse_listen(lowercase(trimmed(text)), *this); }, [this] { return listen(); });
  table.add_custom(
      "http.token", fmt::format("{} ASCII characters or more, without spaces", kShortestToken),
      [this](const std::string& text) { token = trimmed(text); }, [] { return std::string(); });
  table.add("http.accept_events", accept_events);
  table.add("http.max_connections", max_connections, 1, 10'000);
  table.add_span("http.timeout", timeout);
  table.add_span("http.stall_after", stall_after);
}

std::string HttpSettings::listen() const {
  if (!enabled) return "off";
  return address.find(':') == std::string::npos ? fmt::format("{}:{}", address, port)
                                                : fmt::format("[{}]:{}", address, port);
}

bool is_loopback(std::string_view host) {
  const std::string name = lowercase(without_brackets(host));
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, name.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, name.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return name == "localhost";
}

}  // namespace freshet
