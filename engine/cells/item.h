#pragma once

#include <array>
#include <memory>

#include "engine/cells/item_attributes.h"

namespace freshet {

// The direction of a user's own vector, in a byte for each number. The greatest is 127 or -127.
using Embedding = std::vector<std::int8_t>;

// What `item` events and catalogues have said of an item.
struct Description {
  enum Field : std::uint8_t { kTitle, kTags, kAvailable, kEmbedding, kFields };

  std::string title;
  std::vector<std::string> tags;
  Attributes attributes;
  Embedding embedding;
  std::array<Time, kFields> times = {kNever, kNever, kNever, kNever};
  Time newest_time = kNever;
  std::array<bool, kFields> is_from_file{};
  bool available = true;
  bool withdrawn : 1 = false;      // A `delete_item` came after it.
  bool is_catalogued : 1 = false;  // A file or the topic has described it, so it stays whatever the window.
  bool is_in_file : 1 = false;     // The next whole file must have it, or it becomes unavailable.
  bool lapsed : 1 = false;         // The window has passed its newest `item` event.

  // Both return whether a field changed.
  bool update(const ItemDetails& details, const Revision& revision);
  bool drop_until(Time time);

  // Those that would give a new item the same content.
  ItemDetails details() const;
};

struct Item {
  std::string name;
  Time deleted_at = kNever;
  std::unique_ptr<Description> description;

  bool available() const { return !description || description->available; }
  // Whether it may be listed without any event.
  bool is_offered() const {
    return description && description->available && !description->withdrawn && !description->lapsed;
  }
  // Also `id`, `title` and `tags`.
  std::optional<AttributeValue> attribute(std::string_view attribute) const;
  // What `variant_of` names. Empty if it is no variant.
  std::string parent() const;
  // Until when it is worth keeping without a cell: for good if it was ever described, since a deleted one must then
  // stay out, and else for as long as an older event could undo its delete.
  Time matters_until() const { return description ? INT64_MAX : deleted_at; }

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return name.empty(); }
  std::size_t heap_size() const;
};

}  // namespace freshet
