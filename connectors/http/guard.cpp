#include "connectors/http/guard.h"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

std::string_view host_without_port(std::string_view host) {
  return host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
}

// By their digests, so that the time tells nothing of the length either.
bool same_secret(std::string_view one, std::string_view other) {
  const auto digest = [](std::string_view text) {
    std::array<unsigned char, crypto_hash_sha256_BYTES> bytes{};
    crypto_hash_sha256(bytes.data(), reinterpret_cast<const unsigned char*>(text.data()), text.size());
    return bytes;
  };
  return sodium_memcmp(digest(one).data(), digest(other).data(), crypto_hash_sha256_BYTES) == 0;
}

// Browsers send Sec-Fetch-Site, which a proxy's other Host does not upset, but only to loopback and over TLS.
bool is_from_another_site(const HttpRequest& request) {
  if (!request.fetch_site.empty()) return request.fetch_site != "same-origin" && request.fetch_site != "none";
  return !request.origin.empty() && request.origin != "http://" + request.host &&
         request.origin != "https://" + request.host;
}

}  // namespace

HttpGuard::HttpGuard(const HttpSettings& settings) : token_(settings.token) {
  if (!settings.enabled) return;
  if (token_.empty() && !is_loopback(settings.address)) {
    throw UsageError(
        fmt::format("http.listen={} would show users' histories to other machines. Set http.token too (best as "
                    "FRESHET_HTTP_TOKEN), for example to the output of `openssl rand -hex 24`",
                    settings.listen()));
  }
  const bool sendable = std::ranges::all_of(token_, [](char letter) { return letter > ' ' && letter <= '~'; });
  if (!token_.empty() && (token_.size() < HttpSettings::kShortestToken || !sendable)) {
    throw UsageError(
        fmt::format("http.token needs at least {} ASCII characters, without spaces; `openssl rand -hex 24` makes one",
                    HttpSettings::kShortestToken));
  }
}

void HttpGuard::check_origin(const HttpRequest& request) const {
  // A page can point its own name at 127.0.0.1, but cannot hide that name, or learn the token.
  if (token_.empty() && !is_loopback(host_without_port(request.host)))
    throw HttpRefusal(403, "the Host header must be localhost or a loopback address; for other names, set http.token");
  if (request.method != "GET" && is_from_another_site(request))
    throw HttpRefusal(403, "pages of other sites may not post here; call from your server instead");
}

void HttpGuard::check_token(const HttpRequest& request) const {
  // Such a page could not read the answer, but could time it, and so learn whether a user is known.
  if (token_.empty()) {
    if (request.fetch_site == "cross-site")
      throw HttpRefusal(403, "pages of other sites may not ask here; call from your server, or type the address");
    return;
  }
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view given = request.authorization;
  if (lowercase(given.substr(0, kScheme.size())) != kScheme ||
      !same_secret(trimmed(given.substr(kScheme.size())), token_)) {
    throw HttpRefusal(401, "send the value of http.token in the header `Authorization: Bearer TOKEN`");
  }
}

}  // namespace freshet
