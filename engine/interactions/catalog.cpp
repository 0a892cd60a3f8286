#include "engine/interactions/catalog.h"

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

void ItemTotals::count(const Cell& cell, int sign) {
  if (cell.disliked()) return;
  users += sign;
  value_squares += std::int64_t{sign} * cell.value * cell.value;
  if (!cell.rated()) return;
  ratings += sign;
  rating_sum += sign * cell.value;
}

Catalog::Catalog(Tables& tables, bool discard_totals)
    : items_(tables, TableTag::kItems), totals_(tables, TableTag::kItemTotals) {
  items_.load();
  totals_.open(discard_totals);
  for (ItemId item = 0; item < items_.size(); ++item) index(item);
}

void Catalog::index(ItemId item) {
  totals_.grow(item + 1);
  eligible_.push_back(0);
  long_name_bytes_ += heap_bytes(ids_.emplace(items_[item].name, item).first->first);
  live_items_ += static_cast<std::size_t>(totals_[item].users > 0);
  judge(item);
}

ItemId Catalog::find(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? kNoId : found->second;
}

ItemId Catalog::intern(const std::string& name) {
  if (const ItemId known = find(name); known != kNoId) return known;
  const auto item = static_cast<ItemId>(items_.size());
  items_.grow(item + 1);
  items_.edit(item).name = name;
  index(item);
  return item;
}

bool Catalog::has_tag(ItemId item, std::string_view tag) const {
  return items_[item].description && std::ranges::count(items_[item].description->tags, tag) > 0;
}

void Catalog::describe(ItemId item, const ItemDetails& details, Time time) {
  std::unique_ptr<Description>& description = items_.edit(item).description;
  if (!description) description = std::make_unique<Description>();
  const auto update = [time](auto& field, Time& field_time, const auto& given) {
    if (!given || time < field_time) return;
    field = *given;
    field_time = time;
  };
  update(description->title, description->title_time, details.title);
  update(description->tags, description->tags_time, details.tags);
  update(description->available, description->available_time, details.available);
  judge(item);
}

void Catalog::mark_deleted(ItemId item, Time time) { items_.edit(item).deleted_at = time; }

void Catalog::count(const Cell& cell, int sign) {
  ItemTotals& totals = totals_.edit(cell.id);
  const bool was_live = totals.users > 0;
  totals.count(cell, sign);
  if (was_live == (totals.users > 0)) return;
  live_items_ += sign;
  judge(cell.id);
}

}  // namespace freshet
