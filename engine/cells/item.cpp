#include "engine/cells/item.h"

#include <algorithm>
#include <cmath>

#include "engine/events/numbers.h"

namespace freshet {
namespace {

constexpr std::uint8_t kIsAvailable = 1, kIsWithdrawn = 2, kIsCatalogued = 4, kIsInFile = 8, kHasLapsed = 16;

// A vector of zeros has no direction, and counts as none.
Embedding quantised(const std::vector<float>& numbers) {
  double greatest = 0;
  for (const float number : numbers) greatest = std::max<double>(greatest, std::abs(number));
  Embedding bytes(greatest > 0 ? numbers.size() : 0);
  for (std::size_t at = 0; at < bytes.size(); ++at)
    bytes[at] = static_cast<std::int8_t>(std::lround(numbers[at] / greatest * INT8_MAX));
  return bytes;
}

// Returns whether the field changed. A swap frees the old value's memory, which an assignment might keep.
template <class Value>
bool set_field(Value& field, Value value) {
  if (field == value) return false;
  std::swap(field, value);
  return true;
}

}  // namespace

bool Description::update(const ItemDetails& details, const Revision& revision) {
  bool changed = false;
  const auto revise = [&]<class Value>(Field field, Value& held, const std::optional<Value>& given, Value blank) {
    const Stamp old{times[field], is_from_file[field]};
    if (given ? !revision.replaces(old) : !revision.clears(old)) return;
    changed = set_field(held, given.value_or(std::move(blank))) || changed;
    times[field] = revision.stamp_after(old).time;
    is_from_file[field] = revision.is_from_file();
  };
  if (revision.source == ItemSource::kMissingFromFile) {
    // If an event already made the item unavailable, keep that stamp. The item then stays unavailable when it comes
    // back in a file that does not give its availability.
    if (available) revise(kAvailable, available, std::optional(false), true);
    is_in_file = false;
    return changed;
  }
  // An item that was unavailable for missing from a file is available again once any file has it, even a partial one.
  const bool comes_back = revision.is_from_file() && !is_in_file && is_from_file[kAvailable];
  revise(kTitle, title, details.title, {});
  revise(kTags, tags, details.tags, {});
  revise(kAvailable, available, comes_back ? details.available.value_or(true) : details.available, true);
  revise(kEmbedding, embedding, details.embedding ? std::optional(quantised(*details.embedding)) : std::nullopt, {});
  if (!details.attributes.empty() || revision.source == ItemSource::kFile)
    changed = attributes.update(details.attributes, revision) || changed;
  newest_time = std::max(newest_time, revision.time.value_or(revision.now));
  is_catalogued = is_catalogued || revision.source != ItemSource::kEvent;
  is_in_file = is_in_file || revision.is_from_file();
  return changed;
}

bool Description::drop_until(Time time) {
  bool changed = attributes.drop_until(time);
  const auto drop = [&]<class Value>(Field field, Value& held, Value blank) {
    if (times[field] > time) return;
    changed = set_field(held, std::move(blank)) || changed;
    is_from_file[field] = false;
  };
  drop(kTitle, title, {});
  drop(kTags, tags, {});
  drop(kAvailable, available, true);
  drop(kEmbedding, embedding, {});
  return changed;
}

ItemDetails Description::details() const {
  ItemDetails details{title, tags};
  attributes.for_each(
      [&](std::string_view name, const AttributeValue& value) { details.attributes.emplace(name, value); });
  if (!embedding.empty()) details.embedding.emplace(embedding.begin(), embedding.end());
  return details;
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

std::string Item::parent() const {
  const std::optional<AttributeValue> value = description ? description->attributes.find(kVariantOf) : std::nullopt;
  if (!value || value->texts.empty()) return "";
  // Data frames write 42.0 for 42 in a column that has blanks.
  return std::string(whole_part(value->texts[0]).value_or(value->texts[0]));
}

void Item::write(ByteWriter& out) const {
  out.put_all(name);
  out.put(deleted_at);
  if (!description) return;
  out.put(description->times);
  out.put(description->is_from_file);
  out.put<std::uint8_t>((description->available ? kIsAvailable : 0) | (description->withdrawn ? kIsWithdrawn : 0) |
                        (description->is_catalogued ? kIsCatalogued : 0) | (description->is_in_file ? kIsInFile : 0) |
                        (description->lapsed ? kHasLapsed : 0));
  out.put(description->newest_time);
  out.put_all(description->attributes.packed);
  out.put_all(description->embedding);
  out.put_all(description->title);
  for (const std::string& tag : description->tags) out.put_all(tag);
}

void Item::read(ByteReader& in) {
  in.get_all(name);
  in.get(deleted_at);
  if (in.done()) return;
  Description& known = *(description = std::make_unique<Description>());
  in.get(known.times);
  in.get(known.is_from_file);
  const auto flags = in.get<std::uint8_t>();
  known.available = (flags & kIsAvailable) != 0;
  known.withdrawn = (flags & kIsWithdrawn) != 0;
  known.is_catalogued = (flags & kIsCatalogued) != 0;
  known.is_in_file = (flags & kIsInFile) != 0;
  known.lapsed = (flags & kHasLapsed) != 0;
  in.get(known.newest_time);
  known.attributes.packed = std::string(in.get_text());
  in.get_all(known.embedding);
  in.get_all(known.title);
  while (!in.done()) in.get_all(known.tags.emplace_back());
}

std::size_t Item::heap_size() const {
  if (!description) return heap_bytes(name);
  std::size_t bytes = heap_bytes(name) + sizeof(Description) + heap_bytes(description->title) +
                      heap_bytes(description->tags) + heap_bytes(description->attributes.packed) +
                      heap_bytes(description->embedding);
  for (const std::string& tag : description->tags) bytes += heap_bytes(tag);
  return bytes;
}

}  // namespace freshet
