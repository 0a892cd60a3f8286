#include "engine/cells/item.h"

#include <algorithm>
#include <array>

namespace freshet {
namespace {

constexpr std::uint8_t kRemovedAttribute = 0xff;
// Format 1 has only the first.
constexpr std::uint8_t kIsAvailable = 1, kIsWithdrawn = 2, kHasAttributes = 4;

struct PackedAttribute {
  std::string_view name;
  Time time = kNever;
  std::uint8_t type = kRemovedAttribute;
  std::string_view texts;

  static PackedAttribute read(ByteReader& in) {
    return {in.get_text(), in.get<Time>(), in.get<std::uint8_t>(), in.get_text()};
  }
  void write(ByteWriter& out) const {
    out.put_all(name);
    out.put(time);
    out.put(type);
    out.put_all(texts);
  }
  std::optional<AttributeValue> value() const {
    if (type == kRemovedAttribute) return std::nullopt;
    AttributeValue unpacked{static_cast<AttributeValue::Type>(type)};
    if (unpacked.type != AttributeValue::Type::kList) return AttributeValue{unpacked.type, {std::string(texts)}};
    for (ByteReader in(texts); !in.done();) unpacked.texts.emplace_back(in.get_text());
    return unpacked;
  }
};

void pack_attribute(std::string_view name, Time time, const std::optional<AttributeValue>& value, ByteWriter& out) {
  if (!value) return PackedAttribute{name, time}.write(out);
  ByteWriter list;
  for (const std::string& text : value->texts) list.put_all(text);
  const std::string_view texts = value->type == AttributeValue::Type::kList ? list.bytes() : value->texts.at(0);
  PackedAttribute{name, time, static_cast<std::uint8_t>(value->type), texts}.write(out);
}

}  // namespace

std::optional<AttributeValue> Attributes::find(std::string_view name) const {
  for (ByteReader in(packed); !in.done();) {
    if (const PackedAttribute next = PackedAttribute::read(in); next.name == name) return next.value();
  }
  return std::nullopt;
}

void Attributes::for_each(const Visit& visit) const {
  for (ByteReader in(packed); !in.done();) {
    const PackedAttribute next = PackedAttribute::read(in);
    if (const std::optional<AttributeValue> value = next.value()) visit(next.name, *value);
  }
}

void Attributes::update(const std::map<std::string, std::optional<AttributeValue>>& values, std::optional<Time> time,
                        Time now) {
  ByteWriter out;
  auto given = values.begin();
  const auto add_given = [&](Time old_time) {
    pack_attribute(given->first, time.value_or(std::max(now, old_time)), given->second, out);
  };
  const auto add_new = [&] {
    if (packed.size() < kMostBytes) add_given(kNever);
  };
  for (ByteReader in(packed); !in.done();) {
    const PackedAttribute old = PackedAttribute::read(in);
    for (; given != values.end() && given->first < old.name; ++given) add_new();
    const bool is_given = given != values.end() && given->first == old.name;
    is_given && (!time || *time >= old.time) ? add_given(old.time) : old.write(out);
    if (is_given) ++given;
  }
  for (; given != values.end(); ++given) add_new();
  packed = std::string(out.bytes());
}

void Description::update(const ItemDetails& details, std::optional<Time> time, Time now) {
  const auto update = [&](auto& field, Time& field_time, const auto& given) {
    if (!given || (time && *time < field_time)) return;
    field = *given;
    field_time = time.value_or(std::max(now, field_time));
  };
  update(title, title_time, details.title);
  update(tags, tags_time, details.tags);
  update(available, available_time, details.available);
  if (!details.attributes.empty()) attributes.update(details.attributes, time, now);
  newest_time = std::max(newest_time, time.value_or(now));
}

std::optional<AttributeValue> Item::attribute(std::string_view attribute) const {
  if (attribute == "id") return empty() ? std::nullopt : std::optional(AttributeValue::text(name));
  if (!description) return std::nullopt;
  if (attribute == "title")
    return description->title.empty() ? std::nullopt : std::optional(AttributeValue::text(description->title));
  if (attribute == "tags")
    return description->tags.empty() ? std::nullopt : std::optional(AttributeValue::list(description->tags));
  return description->attributes.find(attribute);
}

Time Item::matters_until() const {
  if (!description) return deleted_at;
  const bool is_known =
      !description->title.empty() || !description->tags.empty() || !description->attributes.packed.empty();
  return is_known || !description->withdrawn || !available() ? INT64_MAX
                                                             : std::max(deleted_at, description->newest_time);
}

void Item::write(ByteWriter& out) const {
  out.put_all(name);
  out.put(deleted_at);
  if (!description) return;
  out.put(std::array{description->title_time, description->tags_time, description->available_time});
  out.put<std::uint8_t>((description->available ? kIsAvailable : 0) | (description->withdrawn ? kIsWithdrawn : 0) |
                        kHasAttributes);
  out.put(description->newest_time);
  out.put_all(description->attributes.packed);
  out.put_all(description->title);
  for (const std::string& tag : description->tags) out.put_all(tag);
}

void Item::read(ByteReader& in) {
  in.get_all(name);
  in.get(deleted_at);
  if (in.done()) return;
  Description& known = *(description = std::make_unique<Description>());
  in.get(known.title_time);
  in.get(known.tags_time);
  in.get(known.available_time);
  const auto flags = in.get<std::uint8_t>();
  known.available = (flags & kIsAvailable) != 0;
  if ((flags & kHasAttributes) != 0) {
    known.withdrawn = (flags & kIsWithdrawn) != 0;
    in.get(known.newest_time);
    known.attributes.packed = std::string(in.get_text());
  } else {
    known.newest_time = std::max({known.title_time, known.tags_time, known.available_time});
    known.withdrawn = deleted_at != kNever && deleted_at >= known.newest_time;
  }
  in.get_all(known.title);
  while (!in.done()) in.get_all(known.tags.emplace_back());
}

std::size_t Item::heap_size() const {
  if (!description) return heap_bytes(name);
  std::size_t bytes = heap_bytes(name) + sizeof(Description) + heap_bytes(description->title) +
                      heap_bytes(description->tags) + heap_bytes(description->attributes.packed);
  for (const std::string& tag : description->tags) bytes += heap_bytes(tag);
  return bytes;
}

}  // namespace freshet
