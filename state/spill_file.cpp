#include "state/spill_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kSpillWriteBytes = 128 * 1024;

}  // namespace

SpillFile::SpillFile(std::filesystem::path folder, std::size_t bytes_in_memory)
    : folder_(std::move(folder)), bytes_in_memory_(bytes_in_memory) {
  head_.reserve(bytes_in_memory);
  if (folder_.empty()) {
    const char* variable = std::getenv("TMPDIR");
    folder_ = variable != nullptr && *variable != '\0' ? variable : P_tmpdir;
  }
  descriptor_ = open(folder_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor_ >= 0) return;
  // Not every file system has nameless files.
  std::string name = folder_ / "freshet-spill-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail(errno);
  unlink(name.c_str());
}

SpillFile::~SpillFile() { close(descriptor_); }

void SpillFile::append(std::string_view bytes) {
  const std::string_view kept = bytes.substr(0, bytes_in_memory_ - head_.size());
  head_.append(kept);
  unwritten_.append(bytes.substr(kept.size()));
  if (unwritten_.size() >= kSpillWriteBytes) flush();
}

void SpillFile::overwrite(std::uint64_t offset, std::string_view bytes) {
  if (offset < head_.size()) {
    const std::size_t copied = bytes.copy(&head_[offset], head_.size() - offset);
    bytes.remove_prefix(copied);
    offset += copied;
  }
  if (bytes.empty()) return;
  offset -= head_.size();
  if (offset + bytes.size() > written_) flush();
  write_at(offset, bytes);
}

void SpillFile::flush() {
  write_at(written_, unwritten_);
  written_ += unwritten_.size();
  unwritten_.clear();
}

void SpillFile::write_at(std::uint64_t offset, std::string_view bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail(errno);
    if (count > 0) done += count;
  }
}

void SpillFile::read(std::uint64_t offset, std::size_t size, std::string& into) const {
  if (offset < head_.size()) {
    const std::string_view kept = std::string_view(head_).substr(offset, size);
    into.append(kept);
    size -= kept.size();
    offset += kept.size();
  }
  if (size == 0) return;
  offset -= head_.size();
  const std::size_t start = into.size(), on_disk = std::min<std::uint64_t>(size, written_ - std::min(offset, written_));
  into.resize(start + on_disk);
  for (std::size_t done = 0; done < on_disk;) {
    const ssize_t count = pread(descriptor_, &into[start + done], on_disk - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail(count == 0 ? EIO : errno);
    done += count;
  }
  if (on_disk < size) into.append(unwritten_, offset + on_disk - written_, size - on_disk);
}

void SpillFile::report_damage() const {
  throw FatalError(
      fmt::format("a temporary file in {} gave back other bytes than were written. Check the disk, and start again; "
                  "the state keeps its last checkpoint",
                  folder_.string()));
}

void SpillFile::fail(int error) const {
  throw FatalError(fmt::format("cannot use a temporary file in {}: {}. Check the folder's owner and its free space",
                               folder_.string(), std::strerror(error)));
}

}  // namespace freshet
