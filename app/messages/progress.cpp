#include "app/messages/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include "connectors/common/host.h"
#include "connectors/common/plural.h"

namespace freshet {

ProgressLine::ProgressLine()
    : start_(std::chrono::steady_clock::now()), last_shown_(start_), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressLine::show(std::string_view task, std::uint64_t done, std::uint64_t total) {
  if (Host* host = Host::current()) return host->progress(task, done, total);
  if (total > 0 && done >= total) return clear();
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now - last_shown_ < std::chrono::milliseconds(100)) return;
  last_shown_ = now;
  visible_ = true;
  // The cursor returns to the start, so that a log message overwrites the line.
  if (total == 0) {
    const auto rate = static_cast<std::uint64_t>(static_cast<double>(done) / seconds());
    fmt::print(stderr, "\033[K{}: {} ({}/s)\r", task, with_commas(done), with_commas(rate));
    return;
  }
  constexpr std::size_t kWidth = 30;
  fmt::print(stderr, "\033[K[{:<{}}] {:3}% {}\r", std::string(kWidth * done / total, '#'), kWidth, 100 * done / total,
             task);
}

void ProgressLine::clear() {
  if (visible_) std::fputs("\033[K", stderr);
  visible_ = false;
}

double ProgressLine::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

ReportProgress ProgressLine::reporter() {
  return [this](std::string_view task, std::uint64_t done, std::uint64_t total) { show(task, done, total); };
}

std::string with_commas(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}", with_commas(count), plural(count, noun));
}

}  // namespace freshet
