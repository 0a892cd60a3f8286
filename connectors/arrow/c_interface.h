#pragma once

#include <cstdint>

// The layouts that Apache Arrow's C data and stream interfaces prescribe. They are a stable ABI, so no library is
// needed to read what pandas, Polars or DuckDB hand over. A structure is live until its `release` has been called.
namespace freshet {

struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

// Holds one of the three, and releases it.
template <class Structure>
struct ArrowOwner {
  ArrowOwner() = default;
  ArrowOwner(const ArrowOwner&) = delete;
  ~ArrowOwner() { reset(); }

  void reset() {
    if (held.release != nullptr) held.release(&held);
    held = {};
  }

  Structure held{};
};

}  // namespace freshet
