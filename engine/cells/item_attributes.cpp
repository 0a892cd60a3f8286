#include "engine/cells/item_attributes.h"

#include <algorithm>

namespace freshet {
namespace {

// A removed attribute keeps its entry and its time, so that an older event cannot bring it back.
constexpr std::uint8_t kRemovedAttribute = 0x7f, kAttributeIsFromFile = 0x80;

struct PackedAttribute {
  std::string_view name;
  Stamp stamp;
  std::uint8_t type = kRemovedAttribute;
  std::string_view texts;

  static PackedAttribute read(ByteReader& in) {
    PackedAttribute packed{in.get_text(), {in.get<Time>()}, in.get<std::uint8_t>(), in.get_text()};
    packed.stamp.is_from_file = (packed.type & kAttributeIsFromFile) != 0;
    packed.type &= kRemovedAttribute;
    return packed;
  }
  // The result's `texts` may point into `scratch`.
  static PackedAttribute of(std::string_view name, Stamp stamp, const std::optional<AttributeValue>& value,
                            ByteWriter& scratch) {
    if (!value) return {name, stamp};
    const auto type = static_cast<std::uint8_t>(value->type);
    if (value->type != AttributeValue::Type::kList) return {name, stamp, type, value->texts.at(0)};
    scratch.clear();
    for (const std::string& text : value->texts) scratch.put_all(text);
    return {name, stamp, type, scratch.bytes()};
  }

  void write(ByteWriter& out) const {
    out.put_all(name);
    out.put(stamp.time);
    out.put<std::uint8_t>(type | (stamp.is_from_file ? kAttributeIsFromFile : 0));
    out.put_all(texts);
  }
  bool has_value() const { return type != kRemovedAttribute; }
  std::optional<AttributeValue> value() const {
    if (!has_value()) return std::nullopt;
    AttributeValue unpacked{static_cast<AttributeValue::Type>(type)};
    if (unpacked.type != AttributeValue::Type::kList) return AttributeValue{unpacked.type, {std::string(texts)}};
    for (ByteReader in(texts); !in.done();) unpacked.texts.emplace_back(in.get_text());
    return unpacked;
  }
};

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

bool Attributes::update(const std::map<std::string, std::optional<AttributeValue>>& values, const Revision& revision) {
  ByteWriter out, scratch;
  bool changed = false;
  auto given = values.begin();
  const auto replace = [&](const PackedAttribute& old) {
    const auto next = PackedAttribute::of(given->first, revision.stamp_after(old.stamp), given->second, scratch);
    changed = changed || next.type != old.type || next.texts != old.texts;
    next.write(out);
  };
  // A wide file has a blank cell for each attribute that an item lacks, and those must take no memory.
  const auto add_new = [&] {
    if (packed.size() < kMostBytes && (given->second || !revision.is_from_file())) replace({});
  };
  for (ByteReader in(packed); !in.done();) {
    const PackedAttribute old = PackedAttribute::read(in);
    for (; given != values.end() && given->first < old.name; ++given) add_new();
    if (given != values.end() && given->first == old.name) {
      revision.replaces(old.stamp) ? replace(old) : old.write(out);
      ++given;
    } else if (revision.clears(old.stamp)) {
      changed = changed || old.has_value();
    } else {
      old.write(out);
    }
  }
  for (; given != values.end(); ++given) add_new();
  std::string(out.bytes()).swap(packed);
  return changed;
}

bool Attributes::drop_until(Time time) {
  ByteWriter out;
  bool changed = false;
  for (ByteReader in(packed); !in.done();) {
    const PackedAttribute old = PackedAttribute::read(in);
    if (old.stamp.time > time) old.write(out);
    changed = changed || (old.stamp.time <= time && old.has_value());
  }
  std::string(out.bytes()).swap(packed);
  return changed;
}

}  // namespace freshet
