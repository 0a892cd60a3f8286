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
  // An empty path means the system's temporary folder.
  explicit SpillFile(std::filesystem::path folder);
  SpillFile(const SpillFile&) = delete;
  ~SpillFile();

  void append(std::string_view bytes);
  // Replaces bytes that were appended before.
  void overwrite(std::uint64_t offset, std::string_view bytes);
  std::uint64_t size() const { return written_ + unwritten_.size(); }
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
  std::uint64_t written_ = 0;
  std::string unwritten_;
};

}  // namespace freshet
