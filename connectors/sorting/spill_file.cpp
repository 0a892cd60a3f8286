#include "connectors/sorting/spill_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kSpillWriteBytes = 128 * 1024;

}  // namespace

SpillFile::SpillFile(std::filesystem::path folder) : folder_(std::move(folder)) {
  if (folder_.empty()) {
    const char* variable = std::getenv("TMPDIR");
    folder_ = variable != nullptr && *variable != '\0' ? variable : P_tmpdir;
  }
  descriptor_ = open(folder_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor_ >= 0) return;
  // Not every file system has nameless files.
  std::string name = folder_ / "freshet-sort-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail(errno);
  unlink(name.c_str());
}

SpillFile::~SpillFile() { close(descriptor_); }

void SpillFile::append(std::string_view bytes) {
  unwritten_.append(bytes);
  if (unwritten_.size() >= kSpillWriteBytes) flush();
}

void SpillFile::flush() {
  for (std::string_view rest = unwritten_; !rest.empty();) {
    const ssize_t count = write(descriptor_, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) fail(errno);
    if (count > 0) rest.remove_prefix(count);
  }
  written_ += unwritten_.size();
  unwritten_.clear();
}

void SpillFile::read(std::uint64_t offset, std::size_t size, std::string& into) {
  flush();
  into.resize(into.size() + size);
  while (size > 0) {
    const ssize_t count = pread(descriptor_, into.data() + into.size() - size, size, static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail(count == 0 ? EIO : errno);
    offset += count;
    size -= count;
  }
}

void SpillFile::fail(int error) const {
  throw FatalError(fmt::format("cannot sort the log in {}: {}. Check the folder's owner and its free space",
                               folder_.string(), std::strerror(error)));
}

}  // namespace freshet
