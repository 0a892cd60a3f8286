#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace freshet::testing {

// The read side of a schema registry's HTTP API, on a free loopback port.
class FakeRegistry {
 public:
  static constexpr int kHangUp = 0;

  FakeRegistry() {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, generic, size) != 0 || listen(listener_, 8) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    host_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    server_ = std::thread([this] {
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client)) serve(client);
    });
  }
  ~FakeRegistry() {
    shutdown(listener_, SHUT_RDWR);
    server_.join();
    close(listener_);
  }

  const std::string& host() const { return host_; }
  std::string url() const { return "http://" + host_; }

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
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
    const auto found = answers_.find(request.substr(4, request.find_first_of(" ?", 4) - 4));
    const auto [status, body] =
        found != answers_.end() ? found->second : Answer(404, R"({"error_code":40403,"message":"Schema not found"})");
    if (status == kHangUp) return;
    const std::string reply = "HTTP/1.1 " + std::to_string(status) +
                              " \r\nContent-Type: application/vnd.schemaregistry.v1+json\r\n" +
                              "Connection: close\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  using Answer = std::pair<int, std::string>;
  int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::string host_;
  std::mutex mutex_;
  std::map<std::string, Answer> answers_;
  std::vector<std::string> requests_;
  std::thread server_;
};

}  // namespace freshet::testing
