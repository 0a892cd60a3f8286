#pragma once

#include "connectors/http/http_settings.h"
#include "connectors/http/message.h"

namespace freshet {

// Who may ask. With a token, whoever has it. Without, the server is on loopback, and what remains to keep out is a web
// page from elsewhere in a browser on this machine. Any thread may ask.
class HttpGuard {
 public:
  // Throws UsageError for an address beyond loopback without a token, and for a token that is weak or cannot be sent.
  explicit HttpGuard(const HttpSettings& settings);

  // These throw HttpRefusal. The first is for every request, the second for those whose answer holds data.
  void check_origin(const HttpRequest& request) const;
  void check_token(const HttpRequest& request) const;

 private:
  std::string token_;
};

}  // namespace freshet
