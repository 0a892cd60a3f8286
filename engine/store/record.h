#pragma once

#include <concepts>
#include <optional>

#include "engine/store/bytes.h"

namespace freshet {

// What a table holds. A default-constructed record is empty, and an empty record is absent from the store.
template <class T>
concept StoredRecord = requires(T record, const T constant, ByteWriter out, ByteReader in) {
  constant.write(out);
  record.read(in);
  { constant.empty() } -> std::same_as<bool>;
  { constant.heap_size() } -> std::same_as<std::size_t>;
};

// Serialises the record into `out` and returns a view of the bytes, or nothing for an empty record.
template <StoredRecord Record>
std::optional<std::string_view> stored_value(const Record& record, ByteWriter& out) {
  if (record.empty()) return std::nullopt;
  out.clear();
  record.write(out);
  return out.bytes();
}

// A record that is just a count. Its width is part of the stored format.
template <std::integral Int>
struct CountRecord {
  Int count = 0;

  void write(ByteWriter& out) const { out.put(count); }
  void read(ByteReader& in) { in.get(count); }
  bool empty() const { return count == 0; }
  std::size_t heap_size() const { return 0; }
};

// A record that is just a vector of plain values.
template <Plain T, class Vector = std::vector<T>>
struct VectorRecord {
  Vector values;

  void write(ByteWriter& out) const { out.put_all(values); }
  void read(ByteReader& in) { in.get_all(values); }
  bool empty() const { return values.empty(); }
  std::size_t heap_size() const { return heap_bytes(values); }
};

}  // namespace freshet
