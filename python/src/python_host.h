#pragma once

#include <chrono>

#include "connectors/arrow/arrow_table.h"
#include "connectors/common/host.h"
#include "engine/base/interruption.h"
#include "python/src/gil.h"

namespace freshet::python {

// Throws what a signal's handler raises, as KeyboardInterrupt for Ctrl-C. It does nothing outside the main thread.
void heed_signals();

// While it lives, the engine's long loops on this thread heed signals.
class HeedingSignals {
 public:
  HeedingSignals();

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  Interruption interruption_;
};

// These two need the GIL.
nb::str python_text(std::string_view text);
// From an object with `__arrow_c_stream__`.
std::unique_ptr<ArrowTable> table_of(const std::string& name, nb::handle source, std::uint64_t total_rows = 0);

// Passes the thread's questions and messages to a `freshet._call.Call`, which must outlive it.
class PythonHost final : public Host {
 public:
  explicit PythonHost(nb::handle call) : call_(call) {}

  bool supplies(const std::string& name) const override;
  std::unique_ptr<ArrowTable> take_table(const std::string& name) override;
  std::unique_ptr<ByteSource> take_bytes(const std::string& name) override;
  void log(Level level, const std::string& message) override;
  // Also heeds signals. It may be called from other threads, one at a time.
  void progress(std::string_view task, std::uint64_t done, std::uint64_t total) override;
  void reject(const std::string& input, std::uint64_t line, const Rejection& rejection) override;

  // Throws if rows were rejected, unless they are to be skipped.
  void finish_reading();

  nb::handle call() const { return call_; }

 private:
  nb::handle call_;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
};

}  // namespace freshet::python
