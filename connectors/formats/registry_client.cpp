#include "connectors/formats/registry_client.h"

#include <curl/curl.h>

#include "engine/base/errors.h"

namespace freshet {
namespace {

std::size_t append_registry_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + size > 8 * kMiB) return 0;
  body.append(bytes, size);
  return size;
}

std::shared_ptr<void> registry_headers(const std::string& text) {
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> list(nullptr, curl_slist_free_all);
  for (const std::string& header : SettingTable::split_list(text)) {
    if (header.find(':') == std::string::npos || header.find_first_of("\r\n") != std::string::npos)
      throw UsageError("input.registry.headers must be such as `Name: value, Other-Name: value`");
    curl_slist* longer = curl_slist_append(list.get(), header.c_str());
    if (longer == nullptr) throw FatalError("could not start libcurl");
    if (!list) list.reset(longer);
  }
  return list;
}

}  // namespace

RegistryClient::RegistryClient(const RegistrySettings& settings)
    : url_(settings.url), headers_(registry_headers(settings.headers)), curl_(curl_easy_init(), curl_easy_cleanup) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if ((!url_.starts_with("http://") && !url_.starts_with("https://")) ||
      url_.find_first_of("?#") != std::string::npos ||
      curl_url_set(parsed.get(), CURLUPART_URL, url_.c_str(), 0) != CURLUE_OK) {
    throw UsageError(
        "input.registry.url must be one URL, such as http://localhost:8081; credentials go in "
        "input.registry.user and input.registry.password");
  }
  while (url_.ends_with('/')) url_.pop_back();
  CURL* curl = curl_.get();
  if (curl == nullptr) throw FatalError("could not start libcurl");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_registry_bytes);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
  if (!settings.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, settings.ca_file.c_str());
  if (!settings.token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, settings.token.c_str());
  } else if (!settings.user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, settings.user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, settings.password.c_str());
  }
}

RegistryClient::Reply RegistryClient::get(const std::string& path, std::chrono::steady_clock::time_point deadline) {
  const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  Reply reply;
  curl_easy_setopt(curl_.get(), CURLOPT_URL, (url_ + path).c_str());
  curl_easy_setopt(curl_.get(), CURLOPT_TIMEOUT_MS, std::max<long>(left.count(), 1));
  curl_easy_setopt(curl_.get(), CURLOPT_WRITEDATA, &reply.body);
  // The fixed text for the code, since libcurl's detailed message may quote the URL.
  if (const CURLcode code = curl_easy_perform(curl_.get()); code != CURLE_OK) return {0, curl_easy_strerror(code)};
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

std::string RegistryClient::escape(const std::string& path_part) const {
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(curl_.get(), path_part.data(), static_cast<int>(path_part.size())), curl_free);
  return escaped ? escaped.get() : "";
}

}  // namespace freshet
