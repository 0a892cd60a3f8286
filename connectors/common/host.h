#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace freshet {

class ArrowTable;
class ByteSource;
struct Rejection;

// A program that has the engine in its own process, such as Python. While a thread works for a host, the host supplies
// inputs by name, and is told what a command would write to stderr. Any of these calls may throw, which ends the work.
class Host {
 public:
  enum class Level { kInfo, kWarning, kError };

  // Makes this the thread's host for as long as it lives.
  Host() : outer_(std::exchange(current_, this)) {}
  Host(const Host&) = delete;
  virtual ~Host() { current_ = outer_; }

  // Null in a command.
  static Host* current() { return current_; }

  // Whether the name stands for an input of the host's, and not for a file. Such an input can be taken once, as a table
  // or as bytes; the other call gives null.
  virtual bool supplies(const std::string& name) const = 0;
  virtual std::unique_ptr<ArrowTable> take_table(const std::string& name) = 0;
  virtual std::unique_ptr<ByteSource> take_bytes(const std::string& name) = 0;

  virtual void log(Level level, const std::string& message) = 0;
  // A total of 0 is unknown.
  virtual void progress(std::string_view task, std::uint64_t done, std::uint64_t total) = 0;
  // Lines and rows count from 1.
  virtual void reject(const std::string& input, std::uint64_t line, const Rejection& rejection) = 0;

 private:
  static inline thread_local Host* current_ = nullptr;
  Host* outer_;
};

// Bytes that come from no file.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Empty only at the end.
  virtual std::string more() = 0;
};

}  // namespace freshet
