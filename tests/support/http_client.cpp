#include "tests/support/http_client.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "engine/base/text.h"

namespace freshet::testing {

HttpClient::HttpClient(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 120};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw std::system_error(errno, std::generic_category(), "connect");
}

HttpClient::~HttpClient() { close(socket_); }

void HttpClient::send(const std::string& bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

void HttpClient::request(const std::string& method, const std::string& target, const std::string& body,
                         Headers headers) const {
  headers.insert(
      {{"Host", "localhost"}, {"Content-Type", "application/json"}, {"Content-Length", std::to_string(body.size())}});
  std::string text = method + " " + target + " HTTP/1.1\r\n";
  for (const auto& [name, value] : headers) text.append(name).append(": ").append(value).append("\r\n");
  send(text + "\r\n" + body);
}

bool HttpClient::read_more() {
  std::array<char, 16384> bytes{};
  const ssize_t size = recv(socket_, bytes.data(), bytes.size(), 0);
  if (size < 0 && errno == EAGAIN) throw std::runtime_error("the server neither answers nor hangs up");
  if (size > 0) input_.append(bytes.data(), size);
  return size > 0;
}

HttpAnswer HttpClient::receive(bool with_body) {
  while (input_.find("\r\n\r\n") == std::string::npos) {
    if (!read_more()) return {};
  }
  const std::string head = input_.substr(0, input_.find("\r\n\r\n") + 4);
  constexpr std::string_view kLength = "content-length:";
  const std::size_t at = lowercase(head).find(kLength);
  const std::size_t size = with_body && at != std::string::npos ? std::stoul(head.substr(at + kLength.size())) : 0;
  while (input_.size() < head.size() + size) {
    if (!read_more()) return {};
  }
  HttpAnswer answer{std::stoi(head.substr(head.find(' '))), head, input_.substr(head.size(), size)};
  input_.erase(0, head.size() + size);
  return answer;
}

HttpAnswer http_get(int port, const std::string& target, const Headers& headers) {
  HttpClient client(port);
  client.request("GET", target, "", headers);
  return client.receive();
}

HttpAnswer http_post(int port, const std::string& target, const std::string& body, const Headers& headers) {
  HttpClient client(port);
  client.request("POST", target, body, headers);
  return client.receive();
}

int http_port_in(const std::string& text) {
  const std::size_t at = text.find("http://");
  return at == std::string::npos ? 0 : std::stoi(text.substr(text.find(':', at + 5) + 1));
}

}  // namespace freshet::testing
