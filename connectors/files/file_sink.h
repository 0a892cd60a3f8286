#pragma once

#include <cstdio>

#include "connectors/common/sink.h"

namespace freshet {

// Writes one record a line. The path `-` is stdout; with no path, the records go nowhere. For one thread at a time.
class FileSink final : public Sink {
 public:
  explicit FileSink(std::string path);
  FileSink(const FileSink&) = delete;
  ~FileSink() override;

  bool needs_json() const override { return file_ != nullptr; }
  void write(std::span<const OutputRecord> records) override;
  void flush() override;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::FILE* file_ = nullptr;
};

}  // namespace freshet
