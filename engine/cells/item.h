#pragma once

#include <functional>
#include <memory>

#include "engine/events/event.h"
#include "engine/store/bytes.h"

namespace freshet {

// An item's attributes, each with the time of the event that set or removed it. They are packed into one string, since
// a catalogue has millions.
class Attributes {
 public:
  using Visit = std::function<void(std::string_view name, const AttributeValue& value)>;

  // An item that has this much takes no further names.
  static constexpr std::size_t kMostBytes = 256 * std::size_t{1024};

  std::optional<AttributeValue> find(std::string_view name) const;
  void for_each(const Visit& visit) const;  // By name.
  // Without a time, the values count as the newest.
  void update(const std::map<std::string, std::optional<AttributeValue>>& values, std::optional<Time> time, Time now);

  std::string packed;
};

// What `item` events have said, each field with the time of the event that set it.
struct Description {
  std::string title;
  std::vector<std::string> tags;
  Attributes attributes;
  Time title_time = kNever, tags_time = kNever, available_time = kNever, newest_time = kNever;
  bool available = true;
  bool withdrawn = false;  // A `delete_item` came after it.

  void update(const ItemDetails& details, std::optional<Time> time, Time now);
};

struct Item {
  std::string name;
  Time deleted_at = kNever;
  std::unique_ptr<Description> description;

  bool available() const { return !description || description->available; }
  // Whether it may be listed without any event.
  bool is_offered() const { return description && description->available && !description->withdrawn; }
  // Also `id`, `title` and `tags`.
  std::optional<AttributeValue> attribute(std::string_view attribute) const;
  // Until when it is worth keeping without a cell: for good if anything is known of it or it is unavailable, and else
  // for as long as an older event could undo what a newer one did.
  Time matters_until() const;

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return name.empty(); }
  std::size_t heap_size() const;
};

}  // namespace freshet
