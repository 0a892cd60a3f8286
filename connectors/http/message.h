#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace freshet {

struct HttpRequest {
  std::string method;  // HEAD arrives as GET.
  std::string target;
  // The headers that matter here; empty if absent.
  std::string host, authorization, origin, fetch_site, content_type;
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
  std::string_view allow;  // The methods, for status 405.
};

// {"error":"..."}
HttpResponse http_error(int status, std::string_view message);

// A request that cannot be answered as it stands. The message is for the client.
struct HttpRefusal : std::runtime_error {
  HttpRefusal(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};

// In a handler of std::exception. It logs what is not the client's fault.
HttpResponse response_to_exception();

// The way back to a client. Any thread may use it while the server lives, and no call blocks.
struct HttpReply {
  std::function<void(HttpResponse)> send;
  // False once the request has timed out.
  std::function<bool()> awaited;
  // It costs a system call. A client that has only finished sending looks the same, so it is for stopping long work.
  std::function<bool()> has_hung_up;
};

// A request's target, percent-decoded. It is split first, so an encoded separator is part of a value.
class HttpTarget {
 public:
  // Throws HttpRefusal for a broken escape, or for what is not UTF-8.
  explicit HttpTarget(std::string_view target);

  const std::vector<std::string>& segments() const { return segments_; }  // The root has one, which is empty.
  bool has(std::string_view name) const;
  // Empty if absent. Throws HttpRefusal if it is given twice.
  std::string value(std::string_view name) const;
  // Of a parameter that is repeated, or whose values are separated by commas.
  std::vector<std::string> values(std::string_view name) const;
  // The names and values of such parameters, in order.
  std::vector<std::pair<std::string, std::string>> starting_with(std::string_view prefix) const;
  // Throws HttpRefusal for any other parameter, so that a misspelt filter does not pass unseen. A name that ends in
  // NAME stands for all that start like it.
  void allow_only(const std::vector<std::string_view>& names) const;

 private:
  std::vector<std::string> segments_;
  std::vector<std::pair<std::string, std::string>> parameters_;  // The values are still encoded.
};

}  // namespace freshet
