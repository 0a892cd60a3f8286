// The only file that includes Beast, which is slow to compile.

#include "connectors/http/server.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <poll.h>

#include <utility>

// Asio needs <utility> before it.
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>
#include <list>
#include <thread>

namespace freshet {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using SteadyTime = std::chrono::steady_clock::time_point;
using SocketError = boost::system::error_code;

constexpr Time kKeepAlive = 75 * kSecond;
// At the limit, a connection that has kept the server waiting for so long makes way for a new one.
constexpr Time kIdleEnoughToDrop = kSecond;
// Connections beyond the limit. Each gets one answer, to a probe or else a refusal, and the oldest makes way for a new
// one at once: however many slow clients there are, a prompt probe gets through.
constexpr std::size_t kSpareConnections = 64;

std::string response_text(const HttpResponse& response, bool keep_alive, bool with_body) {
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\nCache-Control: no-store\r\n"
      "X-Content-Type-Options: nosniff\r\nCross-Origin-Resource-Policy: same-origin\r\n"
      "Content-Security-Policy: default-src 'none'; {}frame-ancestors 'none'\r\n",
      response.status, std::string_view(http::obsolete_reason(http::int_to_status(response.status))),
      response.content_type, response.body.size(), keep_alive ? "keep-alive" : "close",
      response.content_type.starts_with("text/html")
          ? "script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
            "form-action 'none'; require-trusted-types-for 'script'; "
          : "");
  text += fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", fmt::gmtime(std::time(nullptr)));
  if (response.status == 401) text += "WWW-Authenticate: Bearer\r\n";
  if (response.status == 405) text += fmt::format("Allow: {}\r\n", response.allow);
  if (response.status == 503) text += "Retry-After: 1\r\n";
  return text.append("\r\n").append(with_body ? std::string_view(response.body) : "");
}

// A proxy may send a whole URL, whose host then counts in place of the header's (RFC 9112, 3.2.2).
void split_absolute_target(HttpRequest& request) {
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (!boost::beast::iequals(request.target.substr(0, scheme.size()), scheme)) continue;
    const std::size_t end = std::min(request.target.find_first_of("/?", scheme.size()), request.target.size());
    request.host = request.target.substr(scheme.size(), end - scheme.size());
    request.target.replace(0, end, request.target[end] == '/' ? "" : "/");
  }
}

}  // namespace

class HttpServer::Listener {
 public:
  Listener(HttpSettings http_settings, Handler http_handler, std::set<std::string> probe_paths);
  ~Listener() {
    for (asio::io_context& context : contexts_) context.stop();
    for (std::thread& thread : threads_) thread.join();
  }

  // Any thread may make these calls.
  void remove(Connection* connection);
  bool take_room_for_body(std::size_t bytes);
  void give_room_back(std::size_t bytes) { large_body_bytes_ -= bytes; }

  const HttpSettings settings;
  const Handler handler;
  const std::set<std::string> probes;
  HttpCounts counts;
  std::uint16_t port = 0;

 private:
  void accept();
  void admit(Tcp::socket accepted);
  // It needs the mutex.
  bool make_room();

  std::atomic<std::size_t> large_body_bytes_ = 0;
  std::mutex mutex_;  // Guards the next two.
  // The contexts' handlers own the connections, so these must outlive them.
  std::set<Connection*> connections_;
  std::list<Connection*> spare_connections_;  // Oldest first.
  // One for each thread. The first also accepts, and hands the connections out in turn.
  std::deque<asio::io_context> contexts_ =
      std::deque<asio::io_context>(std::max(2U, std::thread::hardware_concurrency() / 4));
  std::size_t accepted_ = 0;
  Tcp::acceptor acceptor_{contexts_.front()};
  asio::steady_timer retry_{contexts_.front()};
  std::vector<std::thread> threads_;
};

// One request at a time: read, await the answer, write. Each stage has a deadline.
class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Listener& listener, asio::io_context& io, Tcp::socket socket, bool spare)
      : listener_(listener), io_(io), socket_(std::move(socket)), spare_(spare) {
    SocketError ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
  }
  ~Connection() { leave(); }

  void await_request(Time patience) {
    if (buffer_.size() > 0) return read_head();
    begin(Stage::kIdle, patience);
    socket_.async_read_some(buffer_.prepare(2048), [self = shared_from_this()](SocketError error, std::size_t size) {
      self->buffer_.commit(size);
      error || self->stage_ == Stage::kClosed ? self->close() : self->read_head();
    });
  }

  void refuse(int status, const std::string& message) {
    keep_alive_ = false;
    respond(http_error(status, message));
  }

  void close() {
    stage_ = Stage::kClosed;
    leave();
    SocketError ignored;
    socket_.close(ignored);
    timer_.cancel();
  }

  // Any thread may call these two. The time is in the far future while the client waits for the server.
  SteadyTime waits_for_client_since() const { return waits_for_client_since_; }
  void close_soon() {
    asio::post(io_, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->close();
    });
  }

 private:
  enum class Stage { kIdle, kReading, kAnswering, kWriting, kLingering, kClosed };

  void leave() {
    listener_.remove(this);
    give_room_back();
  }

  // A chunked body's size is known only at its end.
  bool find_room_for_body() {
    const std::size_t size = parser_->content_length().value_or(parser_->get().body().size());
    if (room_ > 0 || size <= kSmallHttpBodyBytes) return true;
    const std::size_t wanted = parser_->chunked() ? kMaxHttpBodyBytes : size;
    if (listener_.take_room_for_body(wanted)) room_ = wanted;
    return room_ > 0;
  }

  void give_room_back() { listener_.give_room_back(std::exchange(room_, 0)); }

  void begin(Stage stage, Time patience) {
    stage_ = stage;
    const SteadyTime now = std::chrono::steady_clock::now();
    waits_for_client_since_ = stage == Stage::kAnswering ? SteadyTime::max() : now;
    timer_.expires_at(now + std::chrono::nanoseconds(patience));
    timer_.async_wait([self = shared_from_this()](SocketError error) {
      // The timer may have been set again after it fired.
      if (!error && self->timer_.expiry() <= std::chrono::steady_clock::now()) self->time_out();
    });
  }

  void time_out() {
    if (stage_ != Stage::kAnswering) return close();
    refuse(503, "the engine, or Kafka, did not answer within http.timeout; try again");
  }

  void read_head() {
    begin(Stage::kReading, listener_.settings.timeout);
    with_body_ = true;
    parser_ = std::make_unique<http::request_parser<http::string_body>>();
    parser_->header_limit(kMaxHttpHeadBytes);
    parser_->body_limit(kMaxHttpBodyBytes);
    read_more();
  }

  void read_more() {
    http::async_read_some(socket_, buffer_, *parser_,
                          [self = shared_from_this(), had_head = parser_->is_header_done()](
                              SocketError error, std::size_t) { self->on_read(error, had_head); });
  }

  void on_read(SocketError error, bool had_head) {
    if (stage_ == Stage::kClosed) return;
    if (error == http::error::body_limit)
      return refuse(413, fmt::format("the body is longer than {} bytes", kMaxHttpBodyBytes));
    if (error == http::error::header_limit || error == http::error::buffer_overflow)
      return refuse(431, fmt::format("the URL and headers are longer than {} bytes", kMaxHttpHeadBytes));
    if (error) return refuse(400, "this is not a whole HTTP/1.1 request: " + error.message());
    if (!find_room_for_body()) return refuse(503, "too many large requests are under way; try again");
    if (parser_->is_done()) return answer();
    if (had_head || !boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) return read_more();
    write("HTTP/1.1 100 Continue\r\n\r\n", &Connection::read_more);
  }

  void answer() {
    auto message = parser_->release();
    keep_alive_ = message.keep_alive() && !spare_;
    with_body_ = message.method() != http::verb::head;
    HttpRequest request{.method = with_body_ ? std::string(message.method_string()) : "GET",
                        .target = message.target(),
                        .host = message[http::field::host],
                        .authorization = message[http::field::authorization],
                        .origin = message[http::field::origin],
                        .fetch_site = message["Sec-Fetch-Site"],
                        .content_type = message[http::field::content_type],
                        .body = std::move(message.body())};
    split_absolute_target(request);
    if (spare_ && !listener_.probes.contains(request.target.substr(0, request.target.find('?'))))
      return refuse(503, "too many connections; try again, or raise http.max_connections");
    begin(Stage::kAnswering, listener_.settings.timeout);
    // Other threads never own a connection, so it is only ever touched, and destroyed, on this one.
    ticket_ = std::make_shared<Connection*>(this);
    const std::weak_ptr<Connection*> ticket = ticket_;
    const auto send = [ticket, &io = io_](HttpResponse response) {
      asio::post(io, [ticket, response = std::move(response)] {
        if (const auto waiting = ticket.lock()) (*waiting)->respond(response);
      });
    };
    // If the socket was closed meanwhile, this asks about another's, and nobody awaits the answer.
    const auto has_hung_up = [descriptor = socket_.native_handle()] {
      pollfd question{descriptor, POLLRDHUP, 0};
      return poll(&question, 1, 0) > 0;
    };
    try {
      listener_.handler(request, {send, [ticket] { return !ticket.expired(); }, has_hung_up}, listener_.counts);
    } catch (const std::exception&) {
      respond(response_to_exception());
    }
  }

  void respond(const HttpResponse& response) {
    ticket_.reset();
    parser_.reset();
    give_room_back();
    listener_.counts.count_response(response.status);
    begin(Stage::kWriting, listener_.settings.timeout);
    write(response_text(response, keep_alive_, with_body_), &Connection::after_response);
  }

  void write(std::string text, void (Connection::*next)()) {
    output_ = std::move(text);
    asio::async_write(socket_, asio::buffer(output_),
                      [self = shared_from_this(), next](SocketError error, std::size_t) {
                        self->output_ = std::string();
                        error || self->stage_ == Stage::kClosed ? self->close() : ((*self).*next)();
                      });
  }

  void after_response() {
    if (keep_alive_) return await_request(kKeepAlive);
    // Closing with input unread would reset the connection, and the client might never see the answer.
    begin(Stage::kLingering, kSecond);
    SocketError ignored;
    socket_.shutdown(Tcp::socket::shutdown_send, ignored);
    discard_input();
  }

  void discard_input() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(8192), [self = shared_from_this()](SocketError error, std::size_t) {
      error ? self->close() : self->discard_input();
    });
  }

  Listener& listener_;
  asio::io_context& io_;
  Tcp::socket socket_;
  const bool spare_;
  asio::steady_timer timer_{io_};
  Stage stage_ = Stage::kIdle;
  std::atomic<SteadyTime> waits_for_client_since_ = std::chrono::steady_clock::now();
  boost::beast::flat_buffer buffer_{kMaxHttpHeadBytes + kSmallHttpBodyBytes};
  std::unique_ptr<http::request_parser<http::string_body>> parser_;
  std::shared_ptr<Connection*> ticket_;
  std::string output_;
  std::size_t room_ = 0;
  bool keep_alive_ = false, with_body_ = true;
};

HttpServer::Listener::Listener(HttpSettings http_settings, Handler http_handler, std::set<std::string> probe_paths)
    : settings(std::move(http_settings)), handler(std::move(http_handler)), probes(std::move(probe_paths)) {
  try {
    acceptor_ = Tcp::acceptor(contexts_.front(), {asio::ip::make_address(settings.address), settings.port});
  } catch (const boost::system::system_error& error) {
    const std::string message = fmt::format("cannot listen on {}: {}. Set http.listen to another address, or to off",
                                            settings.listen(), error.code().message());
    if (error.code() == asio::error::address_in_use) throw PortInUse(message);
    throw FatalError(message);
  }
  port = acceptor_.local_endpoint().port();
  accept();
  for (asio::io_context& context : contexts_) {
    threads_.emplace_back([&context] {
      const auto keeps_running = asio::make_work_guard(context);
      context.run();
    });
  }
}

void HttpServer::Listener::accept() {
  acceptor_.async_accept([this](SocketError error, Tcp::socket socket) {
    if (error) {  // Such as no descriptor to spare, which trying again at once would not mend.
      if (const std::lock_guard lock(mutex_); error == asio::error::no_descriptors && !connections_.empty())
        make_room();
      retry_.expires_after(std::chrono::milliseconds(50));
      retry_.async_wait([this](SocketError) { accept(); });
      return;
    }
    admit(std::move(socket));
    accept();
  });
}

void HttpServer::Listener::admit(Tcp::socket accepted) {
  asio::io_context& io = contexts_[++accepted_ % contexts_.size()];
  Tcp::socket socket(io, acceptor_.local_endpoint().protocol(), accepted.release());
  std::unique_lock lock(mutex_);
  const bool spare = connections_.size() >= settings.max_connections && !make_room();
  if (spare && spare_connections_.size() == kSpareConnections) {
    spare_connections_.front()->close_soon();
    spare_connections_.pop_front();
  }
  auto connection = std::make_shared<Connection>(*this, io, std::move(socket), spare);
  if (spare) {
    spare_connections_.push_back(connection.get());
  } else {
    connections_.insert(connection.get());
  }
  counts.connections = connections_.size();
  lock.unlock();
  asio::post(io, [this, own = std::move(connection)] { own->await_request(settings.timeout); });
}

bool HttpServer::Listener::make_room() {
  const auto idlest = std::ranges::min_element(connections_, {}, &Connection::waits_for_client_since);
  if ((*idlest)->waits_for_client_since() >
      std::chrono::steady_clock::now() - std::chrono::nanoseconds(kIdleEnoughToDrop))
    return false;
  (*idlest)->close_soon();
  connections_.erase(idlest);
  return true;
}

void HttpServer::Listener::remove(Connection* connection) {
  const std::lock_guard lock(mutex_);
  if (connections_.erase(connection) == 0) spare_connections_.remove(connection);
  counts.connections = connections_.size();
}

bool HttpServer::Listener::take_room_for_body(std::size_t bytes) {
  if ((large_body_bytes_ += bytes) <= kRoomForLargeHttpBodies) return true;
  give_room_back(bytes);
  return false;
}

HttpServer::HttpServer(const HttpSettings& settings, Handler handler, std::set<std::string> probes)
    : listener_(std::make_unique<Listener>(settings, std::move(handler), std::move(probes))) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const { return listener_->port; }

}  // namespace freshet
