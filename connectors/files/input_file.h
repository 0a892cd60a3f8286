#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace freshet {

class ArrowTable;

// The bytes of a file, a pipe or stdin, with gzip or zstd undone. Whatever goes wrong is a FatalError that names the
// file. For one thread at a time.
class InputFile {
 public:
  // `-` is stdin. A Host may supply the input of this name.
  explicit InputFile(const std::string& path);
  // Reads these bytes as if they were the content of a file.
  InputFile(std::string name, std::string content);
  InputFile(InputFile&&) noexcept;
  ~InputFile();

  // Checks that the path can be read, without opening it. Gives its size, or nothing for a pipe.
  static std::optional<std::uint64_t> check(const std::string& path);

  // At most `size` bytes, and none only at the end.
  std::size_t read(char* into, std::size_t size);
  // Null unless the input is Parquet or a data frame. Its bytes are then its rows as JSON Lines.
  ArrowTable* table() const;

  const std::string& name() const;
  std::uint64_t stored_bytes_read() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
