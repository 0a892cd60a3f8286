#pragma once

#include <string>

namespace freshet {

enum class LogFormat { kPlain, kTimestamped, kJson };

// Messages to stderr, from any thread. They are plain until a service asks for more.
void set_log_format(LogFormat format);
void log_info(const std::string& message);
void log_warning(const std::string& message);
void log_error(const std::string& message);

}  // namespace freshet
