#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace freshet {

// Disk space for what does not fit in memory. It holds users' ids, so only its owner can read it, and it has no name:
// it goes with the process, however that ends. Failures are thrown as FatalError. Any thread may read while none
// writes.
class SpillFile {
 public:
  // An empty path means the system's temporary folder. The first `bytes_in_memory` never go to the disk.
  explicit SpillFile(std::filesystem::path folder, std::size_t bytes_in_memory = 0);
  SpillFile(const SpillFile&) = delete;
  ~SpillFile();

  void append(std::string_view bytes);
  // Replaces bytes that were appended before.
  void overwrite(std::uint64_t offset, std::string_view bytes);
  std::uint64_t size() const { return head_.size() + written_ + unwritten_.size(); }
  // Appends to `into`.
  void read(std::uint64_t offset, std::size_t size, std::string& into) const;
  // Throws for bytes that were read, but are not what was written.
  [[noreturn]] void report_damage() const;

 private:
  void flush();
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  [[noreturn]] void fail(int error) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
  const std::size_t bytes_in_memory_;
  // The content is `head_`, then the `written_` bytes of the file, then `unwritten_`.
  std::string head_;
  std::uint64_t written_ = 0;
  std::string unwritten_;
};

}  // namespace freshet
