#include "engine/migrations/items_to_format_3.h"

#include <algorithm>

#include "engine/cells/item.h"
#include "engine/store/tables.h"

namespace freshet {
namespace {

// Formats 1 and 2 gave the time kNever to fields that came from a catalogue file.
Revision revision_of_old_field(Time time) {
  return {time, time, time == kNever ? ItemSource::kPartialFile : ItemSource::kEvent};
}

void read_old_attributes(std::string_view packed, Description& known) {
  constexpr std::uint8_t kRemoved = 0xff;
  for (ByteReader in(packed); !in.done();) {
    ItemDetails details;
    std::optional<AttributeValue>& value = details.attributes[std::string(in.get_text())];
    const auto time = in.get<Time>();
    const auto type = in.get<std::uint8_t>();
    ByteReader texts(in.get_text());
    if (type != kRemoved) value = AttributeValue{static_cast<AttributeValue::Type>(type)};
    if (value && value->type != AttributeValue::Type::kList) value->texts.emplace_back(texts.rest());
    while (value && value->type == AttributeValue::Type::kList && !texts.done())
      value->texts.emplace_back(texts.get_text());
    details.read_feed_attributes();
    if (!known.available) details.available.reset();
    known.update(details, revision_of_old_field(time));
  }
}

Item read_old_item(ByteReader in) {
  constexpr std::uint8_t kAvailableBit = 1, kWithdrawnBit = 2, kFormat2Bit = 4;
  Item item;
  in.get_all(item.name);
  in.get(item.deleted_at);
  if (in.done()) return item;
  Description& known = *(item.description = std::make_unique<Description>());
  const auto [title_time, tags_time, available_time] = in.get<std::array<Time, 3>>();
  const auto flags = in.get<std::uint8_t>();
  const bool is_of_format_2 = (flags & kFormat2Bit) != 0;
  const Time newest = is_of_format_2 ? in.get<Time>() : std::max({title_time, tags_time, available_time});
  const std::string_view attributes = is_of_format_2 ? in.get_text() : "";
  const std::string title(in.get_text());
  std::vector<std::string> tags;
  while (!in.done()) tags.emplace_back(in.get_text());
  const bool available = (flags & kAvailableBit) != 0;

  // A field that was never set also has the time kNever, so the time alone does not show that a file set it.
  known.update({}, revision_of_old_field(newest));
  if (!title.empty() || title_time != kNever) known.update({.title = title}, revision_of_old_field(title_time));
  if (!tags.empty() || tags_time != kNever) known.update({.tags = tags}, revision_of_old_field(tags_time));
  if (!available || available_time != kNever)
    known.update({.available = available}, revision_of_old_field(available_time));
  read_old_attributes(attributes, known);
  known.withdrawn =
      is_of_format_2 ? (flags & kWithdrawnBit) != 0 : item.deleted_at != kNever && item.deleted_at >= newest;
  return item;
}

// Returns whether a catalogue file had described any of the items.
bool rewrite_old_items(Store& store, const std::string& prefix) {
  std::vector<std::pair<std::string, std::string>> records;
  bool any_from_file = false;
  store.scan(prefix, [&](std::string_view key, std::string_view value) {
    const Item item = read_old_item(ByteReader(value));
    any_from_file = any_from_file || (item.description && item.description->is_in_file);
    ByteWriter out;
    item.write(out);
    records.emplace_back(key, out.bytes());
  });
  for (const auto& [key, value] : records) store.stage(key, value);
  return any_from_file;
}

}  // namespace

void migrate_items_to_format_3(Store& store) {
  store.wait();
  bool has_catalogue = rewrite_old_items(store, prefix_of(TableTag::kItems));
  // Rewrite dormant items in 256 parts, because they may not all fit in memory.
  for (int first_byte = 0; first_byte <= UINT8_MAX; ++first_byte)
    has_catalogue |= rewrite_old_items(store, prefix_of(TableTag::kDormantItems) + static_cast<char>(first_byte));
  ByteWriter meta;
  meta.put(ItemId{0});  // The rebuild that follows counts the items.
  meta.put(has_catalogue);
  store.stage(prefix_of(TableTag::kCatalogMeta), meta.bytes());
}

}  // namespace freshet
