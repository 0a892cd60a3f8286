#pragma once

#include <optional>
#include <string_view>

#include "engine/store/bytes.h"

namespace freshet {

// A list of keys with optional values, packed into one buffer in the order in which they were added.
class PackedRecords {
 public:
  void add(std::string_view key, std::optional<std::string_view> value) {
    out_.put_all(key);
    out_.put(value.has_value());
    if (value) out_.put_all(*value);
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (ByteReader in(out_.bytes()); !in.done();) {
      const std::string_view key = in.get_text();
      visit(key, in.get<bool>() ? std::optional(in.get_text()) : std::nullopt);
    }
  }

  std::size_t bytes() const { return out_.bytes().size(); }
  void clear() { out_.clear(); }

 private:
  ByteWriter out_;
};

}  // namespace freshet
