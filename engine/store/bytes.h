#pragma once

#include <bit>
#include <cstring>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/base/errors.h"
#include "engine/base/types.h"

namespace freshet {

static_assert(std::endian::native == std::endian::little, "stored records are little-endian");

// A type that is stored as its raw bytes. It must have no padding.
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::ranges::view<T>;

class ByteWriter {
 public:
  template <Plain T>
  void put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  // Writes the length of a string, vector or span, and then its values.
  template <std::ranges::contiguous_range Range>
  void put_all(const Range& values) {
    put(static_cast<std::uint32_t>(std::size(values)));
    if (std::size(values) > 0) {
      bytes_.append(reinterpret_cast<const char*>(std::data(values)), std::size(values) * sizeof(*std::data(values)));
    }
  }

  std::string_view bytes() const { return bytes_; }
  void clear() { bytes_.clear(); }

 private:
  std::string bytes_;
};

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <Plain T>
  void get(T& value) {
    std::memcpy(&value, take(sizeof value), sizeof value);
  }
  template <Plain T>
  T get() {
    T value;
    get(value);
    return value;
  }
  template <class Container>
  void get_all(Container& values) {
    const std::size_t count = get<std::uint32_t>(), size = count * sizeof(typename Container::value_type);
    const char* data = take(size);
    values.resize(count);
    if (count > 0) std::memcpy(values.data(), data, size);
  }

  // Like `get_all`, but returns a view instead of a copy.
  std::string_view get_text() {
    const std::size_t size = get<std::uint32_t>();
    return {take(size), size};
  }
  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

 private:
  const char* take(std::size_t size) {
    if (size > rest_.size()) throw FatalError("the state is damaged: a record is cut short. Restore it from a backup");
    const char* data = rest_.data();
    rest_.remove_prefix(size);
    return data;
  }

  std::string_view rest_;
};

// Estimates the memory that a container's buffer takes, including the allocator's overhead.
template <class Container>
std::size_t heap_bytes(const Container& values) {
  return values.capacity() == 0 ? 0 : values.capacity() * sizeof(typename Container::value_type) + 16;
}
inline std::size_t heap_bytes(const std::string& text) { return text.capacity() < 16 ? 0 : text.capacity() + 16; }

// Grows by a quarter: doubling would leave much of the memory budget empty.
template <class T>
void reserve_one_more(std::vector<T>& values) {
  if (values.size() == values.capacity()) values.reserve(values.size() + values.size() / 4 + 2);
}

}  // namespace freshet
