#include "app/api/api.h"

#include <fmt/format.h>

#include <utility>

// Asio uses <utility> without including it, so that header must come first.
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "app/api/monitoring.h"
#include "app/api/questions.h"
#include "app/api/routes.h"
#include "connectors/formats/json_text.h"
#include "connectors/http/assets.h"

namespace freshet {
namespace {

std::string_view asset_type(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

constexpr const char* kNoBackend = "the service is starting or stopping; try again";

HttpResponse probe_response(ProbeResult result) {
  return {result == ProbeResult::kOk ? 200 : 503, json_of_field("status", word_for(result))};
}

}  // namespace

Api::Api(boost::asio::io_context& io, const HttpSettings& settings) : io_(io), settings_(settings), guard_(settings) {
  if (!settings.enabled) return;
  server_ = std::make_unique<HttpServer>(settings, std::bind_front(&Api::handle, this),
                                         std::set<std::string>{"/livez", "/healthz", "/readyz"});
}

std::string Api::url() const {
  if (!server_) return "";
  HttpSettings bound = settings_;
  bound.port = server_->port();
  return fmt::format("http://{}/", bound.listen());
}

Api::Serving::Serving(Api& api, ApiBackend backend) : api_(api) {
  if (!api_.server_) return;
  const Settings* settings = backend.settings;
  const std::lock_guard lock(api_.mutex_);
  api_.queries_ = std::make_unique<QueryQueue>(*backend.engine, backend.threads,
                                               [&io = api_.io_](const std::exception_ptr& failure) {
                                                 boost::asio::post(io, [failure] { std::rethrow_exception(failure); });
                                               });
  if (settings != nullptr && api_.settings_.accept_events)
    api_.intake_ = std::make_unique<EventIntake>(backend.kafka, *settings);
  api_.backend_ = std::move(backend);
}

Api::Serving::~Serving() {
  // Their destructors join threads, so declare these two before the lock: they are then destroyed after it is released.
  std::unique_ptr<QueryQueue> queries;
  std::unique_ptr<EventIntake> intake;
  const std::lock_guard lock(api_.mutex_);
  queries.swap(api_.queries_);
  intake.swap(api_.intake_);
  api_.backend_ = {};
  api_.phase_without_backend_ = ServiceStatus::kStopped;
}

ServiceStatus Api::status() const {
  return backend_.status ? backend_.status() : ServiceStatus{.phase = phase_without_backend_};
}

std::optional<HttpResponse> Api::public_page(const std::string& name) const {
  if (name == "livez") return probe_response(liveness_of(status(), settings_));
  if (name == "healthz") return probe_response(health_of(status(), settings_));
  if (name == "readyz") return probe_response(readiness_of(status(), settings_));
  if (name.starts_with("shop") && !backend_.has_demo_shop) return std::nullopt;
  auto file = dashboard_files().find(name);
  if (file == dashboard_files().end()) file = dashboard_files().find((name.empty() ? "index" : name) + ".html");
  if (file == dashboard_files().end()) return std::nullopt;
  return HttpResponse{200, std::string(file->second), asset_type(file->first)};
}

void Api::accept_events(const HttpRequest& request, const HttpTarget& target, const HttpReply& reply) {
  if (!settings_.accept_events) throw HttpRefusal(403, "this service takes no events; set http.accept_events=true");
  target.allow_only({});
  if (!intake_) throw HttpRefusal(503, kNoBackend);
  intake_->submit(posted_json(request), reply);
}

void Api::handle(const HttpRequest& request, const HttpReply& reply, const HttpCounts& counts) {
  guard_.check_origin(request);
  const HttpTarget target(request.target);
  const auto is = [&target](const std::vector<std::string>& path) { return target.segments() == path; };
  std::unique_lock lock(mutex_);

  const bool is_click = backend_.take_click && is({"demo", "clicks"});
  const bool takes_post = is_click || is({"v1", "recommendations"}) || is({"v1", "events"});
  if (request.method != (takes_post ? "POST" : "GET")) {
    HttpResponse response = http_error(405, takes_post ? "this route takes POST" : "this route takes GET, if anything");
    response.allow = takes_post ? "POST" : "GET, HEAD";
    return reply.send(std::move(response));
  }
  if (target.segments().size() == 1) {
    if (std::optional<HttpResponse> page = public_page(target.segments()[0])) return reply.send(std::move(*page));
  }

  guard_.check_token(request);
  if (is({"metrics"})) {
    return reply.send({200, metrics_text(status(), settings_, counts, queries_ ? queries_->waiting() : 0),
                       "text/plain; version=0.0.4; charset=utf-8"});
  }
  if (is({"dashboard", "status"}))
    return reply.send({200, dashboard_status(status(), settings_, backend_.take_click != nullptr)});
  if (is_click) {
    if (!backend_.take_click(click_of(request))) throw HttpRefusal(503, "too many clicks are waiting; try again");
    return reply.send({202, "{}"});
  }
  if (is({"v1", "events"})) return accept_events(request, target, reply);

  lock.unlock();  // Parsing a large request must not hold up the server's other threads.
  EngineQuery query = engine_query_of(request, target);
  lock.lock();
  if (!queries_) throw HttpRefusal(503, kNoBackend);
  queries_->submit(std::move(query), reply);
}

}  // namespace freshet
