#include "connectors/common/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>

#include "connectors/common/host.h"
#include "connectors/formats/list_json.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

std::atomic<LogFormat> current_log_format = LogFormat::kPlain;

spdlog::logger& stderr_logger() {
  static spdlog::logger logger = [] {
    spdlog::logger created("freshet", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    created.set_pattern("%v");
    return created;
  }();
  return logger;
}

void write_log(spdlog::level::level_enum level, const char* plain_prefix, std::string message) {
  if (Host* host = Host::current()) {
    using enum Host::Level;
    return host->log(level == spdlog::level::info   ? kInfo
                     : level == spdlog::level::warn ? kWarning
                                                    : kError,
                     printable(std::move(message)));
  }
  if (current_log_format == LogFormat::kJson) {
    message = json_string(message);
  } else {
    message = printable(std::move(message));
    if (current_log_format == LogFormat::kPlain) message.insert(0, plain_prefix);
  }
  stderr_logger().log(level, spdlog::string_view_t(message));
}

}  // namespace

void set_log_format(LogFormat format) {
  constexpr const char* kPatterns[] = {"%v", "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                                       R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"};
  stderr_logger().set_pattern(kPatterns[static_cast<int>(format)], spdlog::pattern_time_type::utc);
  current_log_format = format;
}

void log_info(const std::string& message) { write_log(spdlog::level::info, "", message); }
void log_warning(const std::string& message) { write_log(spdlog::level::warn, "warning: ", message); }
void log_error(const std::string& message) { write_log(spdlog::level::err, "error: ", message); }

}  // namespace freshet
