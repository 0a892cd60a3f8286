#include "engine/cells/catalog.h"

namespace freshet {

void Item::write(ByteWriter& out) const {
  out.put_all(name);
  out.put(deleted_at);
  if (!description) return;
  out.put(std::array{description->title_time, description->tags_time, description->available_time});
  out.put(description->available);
  out.put_all(description->title);
  for (const std::string& tag : description->tags) out.put_all(tag);
}

void Item::read(ByteReader& in) {
  in.get_all(name);
  in.get(deleted_at);
  if (in.done()) return;
  description = std::make_unique<Description>();
  in.get(description->title_time);
  in.get(description->tags_time);
  in.get(description->available_time);
  in.get(description->available);
  in.get_all(description->title);
  while (!in.done()) in.get_all(description->tags.emplace_back());
}

std::size_t Item::heap_size() const {
  if (!description) return heap_bytes(name);
  std::size_t bytes =
      heap_bytes(name) + sizeof(Description) + heap_bytes(description->title) + heap_bytes(description->tags);
  for (const std::string& tag : description->tags) bytes += heap_bytes(tag);
  return bytes;
}

Time Item::matters_until() const {
  if (!description) return deleted_at;
  if (!description->title.empty() || !description->tags.empty() || !available()) return INT64_MAX;
  return std::max({deleted_at, description->title_time, description->tags_time, description->available_time});
}

void ItemTotals::count(const Cell& cell, int sign) {
  cells += sign;
  if (cell.disliked()) return;
  users += sign;
  value_squares += std::int64_t{sign} * cell.value * cell.value;
  if (!cell.rated()) return;
  ratings += sign;
  rating_sum += sign * cell.value;
}

Catalog::Catalog(Tables& tables, const DigestKey& key, bool rebuilding)
    : key_(key),
      items_(tables, TableTag::kItems),
      totals_(tables, TableTag::kItemTotals),
      dormant_(tables, TableTag::kDormantItems),
      meta_(tables, TableTag::kCatalogMeta, [this](ByteWriter& out) { out.put(static_cast<ItemId>(size())); }) {
  items_.load();
  totals_.open(rebuilding);
  grow(items_.size());
  // Free numbers at the end leave no record, but other tables go by their count until they are rebuilt.
  if (!rebuilding) meta_.load([this](ByteReader& in) { grow(in.get<ItemId>()); });
  for (ItemId item = 0; item < size(); ++item) {
    if (items_[item].empty()) {
      free_.push_back(item);
    } else {
      index(item);
    }
  }
}

void Catalog::grow(std::size_t size) {
  items_.grow(size);
  totals_.grow(size);
  eligible_.resize(items_.size());
}

void Catalog::index(ItemId item) {
  long_name_bytes_ += heap_bytes(ids_.emplace(items_[item].name, item).first->first);
  live_items_ += static_cast<std::size_t>(totals_[item].users > 0);
  if (totals_[item].cells == 0) unused_.insert(item);
  judge(item);
}

ItemId Catalog::find(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? kNoId : found->second;
}

const Item& Catalog::peek(std::string_view name, Item& scratch) const {
  const ItemId item = find(name);
  return item != kNoId ? items_[item] : dormant_.peek(key_.digest(name), scratch);
}

const Item& Catalog::get(std::string_view name) {
  const ItemId item = find(name);
  return item != kNoId ? items_[item] : dormant_.get(key_.digest(name));
}

Item& Catalog::edit(const std::string& name) {
  const ItemId item = find(name);
  Item& record = item != kNoId ? items_.edit(item) : dormant_.edit(key_.digest(name));
  record.name = name;
  return record;
}

std::vector<std::string> Catalog::unavailable_names() const {
  std::vector<std::string> names;
  const auto add_if_unavailable = [&names](const NameDigest&, const Item& item) {
    if (!item.available()) names.push_back(item.name);
  };
  for (ItemId item = 0; item < size(); ++item) add_if_unavailable({}, items_[item]);
  dormant_.for_each(add_if_unavailable);
  std::ranges::sort(names);
  return names;
}

ItemId Catalog::add(const std::string& name) {
  assert(!name.empty() && find(name) == kNoId);
  if (free_.empty()) {
    free_.push_back(static_cast<ItemId>(size()));
    grow(size() + 1);
  }
  std::ranges::pop_heap(free_, std::greater{});
  const ItemId item = free_.back();
  free_.pop_back();
  Item& record = items_.edit(item);
  if (const NameDigest digest = key_.digest(name); !dormant_.get(digest).empty())
    std::swap(record, dormant_.edit(digest));
  record.name = name;
  index(item);
  return item;
}

void Catalog::release(ItemId item) {
  assert(unused_.contains(item) && totals_[item] == ItemTotals());
  const auto indexed = ids_.find(name(item));
  long_name_bytes_ -= heap_bytes(indexed->first);
  ids_.erase(indexed);
  unused_.erase(item);
  Item record;
  std::swap(record, items_.edit(item));
  if (record.matters_until() != kNever) std::swap(record, dormant_.edit(key_.digest(record.name)));
  free_.push_back(item);
  std::ranges::push_heap(free_, std::greater{});
}

void Catalog::expire(const NameDigest& item, Time horizon) {
  if (const Item& record = dormant_.get(item); !record.empty() && record.matters_until() < horizon)
    dormant_.edit(item) = Item();
}

bool Catalog::has_tag(ItemId item, std::string_view tag) const {
  return items_[item].description && std::ranges::count(items_[item].description->tags, tag) > 0;
}

void Catalog::describe(const std::string& name, const ItemDetails& details, std::optional<Time> time, Time now) {
  std::unique_ptr<Description>& description = edit(name).description;
  if (!description) description = std::make_unique<Description>();
  const auto update = [&](auto& field, Time& field_time, const auto& given) {
    if (!given || (time && *time < field_time)) return;
    field = *given;
    field_time = time.value_or(std::max(now, field_time));
  };
  update(description->title, description->title_time, details.title);
  update(description->tags, description->tags_time, details.tags);
  update(description->available, description->available_time, details.available);
  if (const ItemId item = find(name); item != kNoId) judge(item);
}

void Catalog::count(const Cell& cell, int sign) {
  ItemTotals& totals = totals_.edit(cell.id);
  assert(sign > 0 || totals.cells > 0);
  const bool was_live = totals.users > 0;
  if (totals.cells == 0) unused_.erase(cell.id);
  totals.count(cell, sign);
  if (totals.cells == 0) unused_.insert(cell.id);
  if (was_live == (totals.users > 0)) return;
  live_items_ += sign;
  judge(cell.id);
}

std::size_t Catalog::index_bytes() const {
  return ids_.bucket_count() * 41 + long_name_bytes_ + eligible_.capacity() + 48 * unused_.size() + heap_bytes(free_);
}

}  // namespace freshet
