#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <list>
#include <stdexcept>
#include <string>
#include <thread>

namespace freshet::testing {

// Serves each connection to a free loopback port on a thread of its own, and then hangs up.
class LoopbackServer {
 public:
  explicit LoopbackServer(std::function<void(int client)> serve) : serve_(std::move(serve)) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, generic, size) != 0 || listen(listener_, 8) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    port_ = ntohs(address.sin_port);
    acceptor_ = std::thread([this] {
      for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        connections_.emplace_back(client, [this, client] {
          serve_(client);
          shutdown(client, SHUT_RDWR);
        });
      }
    });
  }
  ~LoopbackServer() {
    shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    close(listener_);
    for (auto& [client, thread] : connections_) {
      shutdown(client, SHUT_RDWR);
      thread.join();
      close(client);
    }
  }

  int port() const { return port_; }
  std::string host() const { return "127.0.0.1:" + std::to_string(port_); }

 private:
  const std::function<void(int)> serve_;
  const int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int port_ = 0;
  std::list<std::pair<int, std::thread>> connections_;
  std::thread acceptor_;
};

}  // namespace freshet::testing
