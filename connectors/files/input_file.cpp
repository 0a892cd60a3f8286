#include "connectors/files/input_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <boost/iostreams/filter/gzip.hpp>
#include <cstring>

#include "connectors/arrow/arrow_table.h"
#include "connectors/common/host.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

[[noreturn]] void fail_to_read(const std::string& name, int error) {
  throw FatalError(fmt::format("cannot read {}: {}", name, std::strerror(error)));
}

Host* host_of_input(const std::string& name) {
  Host* host = Host::current();
  return host != nullptr && host->supplies(name) ? host : nullptr;
}

}  // namespace

// The stored bytes, as a source of Boost.Iostreams.
struct InputFile::Parts {
  using char_type = char;
  using category = boost::iostreams::source_tag;

  Parts() = default;
  Parts(const Parts&) = delete;
  ~Parts() {
    if (descriptor >= 0) close(descriptor);
  }

  std::size_t read_descriptor(char* into, std::size_t size) const {
    while (descriptor >= 0) {
      if (const ssize_t count = ::read(descriptor, into, size); count >= 0) return count;
      if (errno != EINTR) fail_to_read(name, errno);
    }
    return 0;
  }

  std::streamsize read(char* into, std::streamsize size) {
    const std::size_t count = position < head.size() ? head.copy(into, size, position) : read_descriptor(into, size);
    position += count;
    return count > 0 ? static_cast<std::streamsize>(count) : -1;
  }

  void look_for_compression() {
    for (char byte = 0; head.size() < 4 && read_descriptor(&byte, 1) == 1;) head += byte;
    if (head.starts_with("\x1f\x8b")) gzip.emplace(boost::iostreams::gzip::default_window_bits, kBufferBytes);
    // pzstd starts with a skippable frame.
    if (head.starts_with("\x28\xB5\x2F\xFD") || head.starts_with("\x50\x2A\x4D\x18")) zstd.reset(ZSTD_createDCtx());
  }

  // Boost's filter for zstd takes a truncated file for a whole one.
  std::size_t read_zstd(char* into, std::size_t size) {
    ZSTD_outBuffer out{into, size, 0};
    while (true) {
      const std::size_t before = zstd_in.pos, result = ZSTD_decompressStream(zstd.get(), &out, &zstd_in);
      if (ZSTD_isError(result) != 0)
        throw FatalError(
            fmt::format("cannot decompress {}: {}. Check it with zstd -t", name, ZSTD_getErrorName(result)));
      if (out.pos > 0 || zstd_in.pos > before) inside_frame = result != 0;
      if (out.pos > 0) return out.pos;
      if (zstd_in.pos < zstd_in.size) continue;
      stored.resize(kBufferBytes);
      const std::streamsize count = read(stored.data(), kBufferBytes);
      if (count < 0 && inside_frame)
        throw FatalError(fmt::format("{} is a truncated zstd file; copy or export it again", name));
      if (count < 0) return 0;
      zstd_in = {stored.data(), static_cast<std::size_t>(count), 0};
    }
  }

  // Parquet starts with its mark and then a binary page header, which no text does. It cannot be read from a pipe;
  // read_layout says what to do about one that is left as bytes.
  void look_for_parquet(const std::string& path) {
    if (head != "PAR1" || !open_parquet) return;
    if (char byte = 0; read_descriptor(&byte, 1) == 1) head += byte;
    table_bytes = check(path).value_or(0);
    if (head.back() != '\x15' || table_bytes == 0) return;
    table = open_parquet(path);
    head.clear();
  }

  std::size_t read_supplied(char* into, std::size_t size) {
    if (position == head.size()) {
      head = supplied ? supplied->more() : "";
      while (table && std::ssize(head) < kBufferBytes && table->next_row()) table->append_json_line(head);
      position = 0;
    }
    const std::size_t count = head.copy(into, size, position);
    position += count;
    return count;
  }

  static constexpr std::streamsize kBufferBytes = 1 << 16;

  std::string name;
  int descriptor = -1;
  std::string head;  // Taken from the descriptor already.
  std::uint64_t position = 0;
  std::optional<boost::iostreams::gzip_decompressor> gzip;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd{nullptr, ZSTD_freeDCtx};
  std::string stored;
  ZSTD_inBuffer zstd_in{};
  bool inside_frame = false;

  std::unique_ptr<ByteSource> supplied;
  std::unique_ptr<ArrowTable> table;
  std::uint64_t table_bytes = 0;
};

InputFile::InputFile(const std::string& path) : parts_(std::make_unique<Parts>()) {
  parts_->name = path == "-" ? "stdin" : path;
  if (Host* host = host_of_input(path)) {
    parts_->table = host->take_table(path);
    parts_->supplied = host->take_bytes(path);
    return;
  }
  parts_->descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (parts_->descriptor < 0) fail_to_read(parts_->name, errno);
  parts_->look_for_compression();
  parts_->look_for_parquet(path);
}

InputFile::InputFile(std::string name, std::string content) : parts_(std::make_unique<Parts>()) {
  parts_->name = std::move(name);
  parts_->head = std::move(content);
  parts_->look_for_compression();
}

InputFile::InputFile(InputFile&&) noexcept = default;
InputFile::~InputFile() = default;

std::optional<std::uint64_t> InputFile::check(const std::string& path) {
  if (path == "-" || host_of_input(path) != nullptr) return std::nullopt;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) fail_to_read(path, errno);
  if (S_ISDIR(status.st_mode)) throw FatalError(fmt::format("{} is a directory; name the files in it", path));
  return S_ISREG(status.st_mode) ? std::optional<std::uint64_t>(status.st_size) : std::nullopt;
}

std::size_t InputFile::read(char* into, std::size_t size) {
  if (parts_->table || parts_->supplied) return parts_->read_supplied(into, size);
  if (parts_->zstd) return parts_->read_zstd(into, size);
  const auto wanted = static_cast<std::streamsize>(size);
  try {
    std::streamsize count = 0;
    while (count == 0) count = parts_->gzip ? parts_->gzip->read(*parts_, into, wanted) : parts_->read(into, wanted);
    return std::max<std::streamsize>(count, 0);
  } catch (const std::ios_base::failure&) {
    throw FatalError(fmt::format("{} is a truncated or damaged gzip file; copy or export it again", name()));
  }
}

ArrowTable* InputFile::table() const { return parts_->table.get(); }

const std::string& InputFile::name() const { return parts_->name; }
std::uint64_t InputFile::stored_bytes_read() const {
  const ArrowTable* rows = table();
  if (rows == nullptr) return parts_->position;
  const double share = static_cast<double>(rows->rows_read()) / std::max(static_cast<double>(rows->total_rows()), 1.0);
  return static_cast<std::uint64_t>(static_cast<double>(parts_->table_bytes) * std::min(share, 1.0));
}

}  // namespace freshet
