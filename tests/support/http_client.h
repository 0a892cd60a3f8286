#pragma once

#include <map>
#include <string>

namespace freshet::testing {

using Headers = std::map<std::string, std::string>;

struct HttpAnswer {
  int status = 0;  // 0 if the connection ended first.
  std::string head, body;
};

// A connection to a loopback port that sends any bytes, at any pace.
class HttpClient {
 public:
  explicit HttpClient(int port);
  HttpClient(const HttpClient&) = delete;
  ~HttpClient();

  void send(const std::string& bytes) const;
  // Host and Content-Type have defaults.
  void request(const std::string& method, const std::string& target, const std::string& body = "",
               Headers headers = {}) const;
  HttpAnswer receive(bool with_body = true);

 private:
  bool read_more();

  int socket_;
  std::string input_;
};

HttpAnswer http_get(int port, const std::string& target, const Headers& headers = {});
HttpAnswer http_post(int port, const std::string& target, const std::string& body, const Headers& headers = {});
// Of the first http:// address in the text; 0 if there is none.
int http_port_in(const std::string& text);

}  // namespace freshet::testing
