#pragma once

#include <array>
#include <memory>

#include "engine/cells/item_attributes.h"

namespace freshet {

// The direction of an item's vector, as supplied in its `embedding` field. It is quantised to one byte for each number,
// and scaled so that the largest is 127 or -127.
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
  bool withdrawn : 1 = false;      // A `delete_item` came after the description.
  bool is_catalogued : 1 = false;  // A catalogue file or topic has described the item, so it never lapses.
  bool is_in_file : 1 = false;     // The item becomes unavailable if the next full catalogue file lacks it.
  bool lapsed : 1 = false;         // The item's newest `item` event has left the window.

  // Both return whether a field changed.
  bool update(const ItemDetails& details, const Revision& revision);
  bool drop_until(Time time);

  // Returns the details that would give a new item the same content.
  ItemDetails details() const;
};

struct Item {
  std::string name;
  Time deleted_at = kNever;
  std::unique_ptr<Description> description;

  bool available() const { return !description || description->available; }
  // Whether the item may be listed even if it has no events.
  bool is_offered() const {
    return description && description->available && !description->withdrawn && !description->lapsed;
  }
  // Besides the attributes, this also finds `id`, `title` and `tags`.
  std::optional<AttributeValue> attribute(std::string_view attribute) const;
  // The item that the `variant_of` attribute names. It is empty if this item is not a variant.
  std::string parent() const;
  // How long the record must be kept once the item has no cell. An item that was ever described is kept for ever, since
  // it must stay out of lists if it was deleted. Any other item is kept for as long as an older event could undo its
  // delete.
  Time matters_until() const { return description ? INT64_MAX : deleted_at; }

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return name.empty(); }
  std::size_t heap_size() const;
};

}  // namespace freshet
