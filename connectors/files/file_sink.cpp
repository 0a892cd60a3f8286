#include "connectors/files/file_sink.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

#include "engine/base/errors.h"
#include "engine/base/interruption.h"

namespace freshet {

FileSink::FileSink(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  file_ = path_ == "-" ? stdout : std::fopen(path_.c_str(), "w");
  if (file_ == nullptr) fail();
}

FileSink::~FileSink() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
}

void FileSink::write(std::span<const OutputRecord> records) {
  // A replay ends with making all the lists that wait, which reports no progress.
  constexpr std::size_t kWorkOfAList = 256;
  Interruption::poll(kWorkOfAList * records.size());
  if (file_ == nullptr) return;
  for (const OutputRecord& record : records) {
    std::fwrite(record.json.data(), 1, record.json.size(), file_);
    std::fputc('\n', file_);
  }
  if (std::ferror(file_) != 0) fail();
}

void FileSink::flush() {
  if (file_ != nullptr && std::fflush(file_) != 0) fail();
}

void FileSink::fail() const { throw FatalError(fmt::format("cannot write {}: {}", path_, std::strerror(errno))); }

}  // namespace freshet
