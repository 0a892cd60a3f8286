#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "connectors/formats/list_json.h"
#include "tests/support/loopback_server.h"

namespace freshet::testing {

// The read side of a schema registry's HTTP API, on a free loopback port.
class FakeRegistry {
 public:
  static constexpr int kHangUp = 0, kSilence = 1;

  std::string host() const { return server_.host(); }
  std::string url() const { return "http://" + host(); }

  void answer(const std::string& path, int status, const std::string& body) {
    const std::lock_guard lock(mutex_);
    answers_[path] = {status, body};
  }
  std::vector<std::string> requests() {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

 private:
  void serve(int client) {
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n") && read(client, &byte, 1) == 1;) request += byte;
    if (!request.starts_with("GET ")) return;
    std::unique_lock lock(mutex_);
    requests_.push_back(request);
    const auto found = answers_.find(request.substr(4, request.find_first_of(" ?", 4) - 4));
    const auto [status, body] =
        found != answers_.end() ? found->second : Answer(404, R"({"error_code":40403,"message":"Schema not found"})");
    lock.unlock();
    if (char byte = 0; status == kSilence) recv(client, &byte, 1, 0);
    if (status == kHangUp || status == kSilence) return;
    const std::string reply = "HTTP/1.1 " + std::to_string(status) +
                              " \r\nContent-Type: application/vnd.schemaregistry.v1+json\r\n" +
                              "Connection: close\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  using Answer = std::pair<int, std::string>;
  std::mutex mutex_;
  std::map<std::string, Answer> answers_;
  std::vector<std::string> requests_;
  LoopbackServer server_{[this](int client) { serve(client); }};
};

inline std::string schema_reply(const std::string& schema, const std::string& more = "") {
  return "{\"schema\":" + json_string(schema) + more + "}";
}

}  // namespace freshet::testing
