#pragma once

#include <chrono>
#include <string>

#include "engine/base/types.h"

namespace freshet {

// One line on stderr that follows long work. It shows only on a terminal, and goes when the work ends. For one thread
// at a time.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // With a total, shows a bar; with a total of 0, the count and its rate. Cheap enough to call for every round.
  void show(std::string_view task, std::uint64_t done, std::uint64_t total);
  void clear();
  double seconds() const;
  // Lasts as long as this object.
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
