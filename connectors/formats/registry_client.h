#pragma once

#include <chrono>
#include <memory>

#include "connectors/formats/input_settings.h"

namespace freshet {

// GET requests to a schema registry. Nothing that it returns holds a credential. For one thread at a time.
class RegistryClient {
 public:
  struct Reply {
    long status = 0;   // 0: no answer.
    std::string body;  // Or, without an answer, why.
  };

  // Throws UsageError for a URL that is not HTTP or HTTPS, or a header that is none.
  explicit RegistryClient(const RegistrySettings& settings);

  Reply get(const std::string& path, std::chrono::steady_clock::time_point deadline);
  std::string escape(const std::string& path_part) const;

 private:
  std::string url_;
  std::shared_ptr<void> headers_, curl_;
};

}  // namespace freshet
