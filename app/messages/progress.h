#pragma once

#include <chrono>
#include <string>

#include "engine/base/types.h"

namespace freshet {

// A progress line on stderr. It appears only on a terminal, and is cleared when the work ends. Not thread-safe.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // Shows a bar, or the count and its rate if `total` is 0. It is cheap enough to call for every round.
  void show(std::string_view task, std::uint64_t done, std::uint64_t total);
  void clear();
  double seconds() const;
  // The returned function must not outlive this object.
  ReportProgress reporter();

 private:
  std::chrono::steady_clock::time_point start_, last_shown_;
  bool on_terminal_, visible_ = false;
};

// Such as 1,234,567.
std::string with_commas(std::uint64_t number);
// Such as "1 record" or "1,234 records".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace freshet
