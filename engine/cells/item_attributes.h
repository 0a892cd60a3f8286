#pragma once

#include <functional>

#include "engine/events/event.h"
#include "engine/store/bytes.h"

namespace freshet {

// When a field of a description was last set, and whether a catalogue file did it.
struct Stamp {
  Time time = kNever;
  bool is_from_file = false;
};

// The rule by which an event or a row replaces the fields of a description.
struct Revision {
  // Without a time, the revision replaces any value, and later events compare their times with `now`.
  std::optional<Time> time;
  Time now = kNever;
  ItemSource source = ItemSource::kEvent;

  bool is_from_file() const { return source != ItemSource::kEvent && source != ItemSource::kTopic; }
  bool replaces(const Stamp& old) const { return !time || *time >= old.time; }
  // Whether a field that this revision omits is cleared. A full catalogue file clears what earlier files had set.
  bool clears(const Stamp& old) const { return source == ItemSource::kFile && old.is_from_file; }
  Stamp stamp_after(const Stamp& old) const { return {time.value_or(std::max(now, old.time)), is_from_file()}; }
};

// An item's attributes, each with its stamp. They are packed into one string, since a catalogue has millions.
class Attributes {
 public:
  using Visit = std::function<void(std::string_view name, const AttributeValue& value)>;

  // Once an item's attributes take this many bytes, attributes with new names are ignored.
  static constexpr std::size_t kMostBytes = 256 * std::size_t{1024};

  std::optional<AttributeValue> find(std::string_view name) const;
  void for_each(const Visit& visit) const;  // Visits the attributes in order of name.

  // Both return whether a value changed.
  bool update(const std::map<std::string, std::optional<AttributeValue>>& values, const Revision& revision);
  bool drop_until(Time time);

  std::string packed;
};

}  // namespace freshet
