#include "engine/cells/catalog.h"

#include "engine/base/stable_hash.h"

namespace freshet {

void ItemTotals::count(const Cell& cell, std::span<const Fact> facts, FactKind purchase, int sign) {
  cells += sign;
  if (std::ranges::count(facts, purchase, [](const Fact& fact) { return static_cast<FactKind>(fact.kind); }) > 0)
    buyers += sign;
  if (std::ranges::any_of(facts, [&cell](const Fact& fact) { return fact.time != cell.time; })) repeaters += sign;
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
      meta_(tables, TableTag::kCatalogMeta,
            [this](ByteWriter& out) {
              out.put(static_cast<ItemId>(size()));
              out.put(has_catalogue_);
            }),
      terms_(key) {
  items_.load();
  totals_.open(rebuilding);
  grow(items_.size());
  meta_.load([&](ByteReader& in) {
    // Free numbers at the end leave no record, but other tables go by their count until they are rebuilt.
    if (const auto numbers = in.get<ItemId>(); !rebuilding) grow(numbers);
    in.get(has_catalogue_);
  });
}

void Catalog::open(bool rebuilding) {
  for (ItemId item = 0; item < size(); ++item) {
    if (items_[item].empty()) {
      free_.push_back(item);
    } else {
      index(item);
    }
  }
  if (!rebuilding) return;
  std::set<std::string> offered;  // An earlier layout let these lie dormant.
  dormant_.for_each([&offered](const NameDigest&, const Item& item) {
    if (item.is_offered()) offered.insert(item.name);
  });
  for (const std::string& name : offered) add(name);
}

void Catalog::judge(ItemId item) {
  const bool offered = items_[item].is_offered();
  standings_[item] =
      offered || (totals_[item].users > 0 && items_[item].available()) ? standing_with(totals_[item].users) : 0;
  eligible_[item] = standings_[item] != 0;
  if (totals_[item].empty() && !offered) {
    unused_.insert(item);
  } else {
    unused_.erase(item);
  }
}

void Catalog::grow(std::size_t size) {
  items_.grow(size);
  totals_.grow(size);
  standings_.resize(items_.size());
  eligible_.resize(items_.size());
  products_.resize(items_.size());
  is_variant_.resize(items_.size());
}

void Catalog::note_product(ItemId item) {
  const std::string parent = items_[item].parent();
  products_[item] = stable_hash(parent.empty() ? name(item) : parent);
  variants_ += static_cast<int>(!parent.empty()) - static_cast<int>(is_variant_[item]);
  is_variant_[item] = !parent.empty();
}

std::uint64_t Catalog::product_of(std::string_view name) const {
  if (const ItemId item = find(name); item != kNoId) return products_[item];
  Item scratch;
  const std::string parent = peek(name, scratch).parent();
  return stable_hash(parent.empty() ? name : parent);
}

void Catalog::index(ItemId item) {
  long_name_bytes_ += heap_bytes(ids_.emplace(items_[item].name, item).first->first);
  live_items_ += static_cast<std::size_t>(totals_[item].users > 0);
  cells_ += totals_[item].cells;
  repeaters_ += totals_[item].repeaters;
  terms_.update(item, items_[item].description.get());
  note_product(item);
  ++version_;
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

std::vector<std::string> Catalog::names_of(const std::function<bool(const Item&)>& is_wanted) const {
  std::vector<std::string> names;
  const auto add_if_wanted = [&](const NameDigest&, const Item& item) {
    if (is_wanted(item)) names.push_back(item.name);
  };
  for (ItemId item = 0; item < size(); ++item) add_if_wanted({}, items_[item]);
  dormant_.for_each(add_if_wanted);
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> Catalog::unavailable_names() const {
  return names_of([](const Item& item) { return !item.available(); });
}

std::vector<std::string> Catalog::names_from_files() const {
  return names_of([](const Item& item) { return item.description && item.description->is_in_file; });
}

std::size_t Catalog::left_out_as_undescribed() const {
  std::size_t count = 0;
  for (ItemId item = 0; item < size(); ++item)
    count += static_cast<std::size_t>(totals_[item].users > 0 && !items_[item].description && !eligible(item));
  return count;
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
  terms_.update(item, nullptr);
  ++version_;
  Item record;
  std::swap(record, items_.edit(item));
  note_product(item);
  if (record.matters_until() != kNever) std::swap(record, dormant_.edit(key_.digest(record.name)));
  free_.push_back(item);
  std::ranges::push_heap(free_, std::greater{});
}

void Catalog::expire(const NameDigest& item, Time horizon) {
  if (const Item& record = dormant_.get(item); !record.empty() && record.matters_until() < horizon)
    dormant_.edit(item) = Item();
}

void Catalog::describe(const std::string& name, const ItemDetails& details, std::optional<Time> time, Time now) {
  Item& record = edit(name);
  if (!record.description) (record.description = std::make_unique<Description>())->withdrawn = true;
  record.description->update(details, {time, now, details.source});
  if (!time || *time >= record.deleted_at) record.description->withdrawn = false;
  const ItemId item = find(name);
  if (item != kNoId) {
    terms_.update(item, record.description.get());
    note_product(item);
    ++version_;
    judge(item);
  } else if (record.is_offered()) {
    add(name);
  }
}

void Catalog::mark_deleted(const std::string& name, Time time) {
  Item& record = edit(name);
  record.deleted_at = time;
  if (record.description && time >= record.description->newest_time) record.description->withdrawn = true;
  if (const ItemId item = find(name); item != kNoId) judge(item);
}

void Catalog::count(const Cell& cell, std::span<const Fact> facts, FactKind purchase, int sign) {
  ItemTotals& totals = totals_.edit(cell.id);
  assert(sign > 0 || totals.cells > 0);
  const ItemTotals before = totals;
  totals.count(cell, facts, purchase, sign);
  cells_ += sign;
  repeaters_ += static_cast<std::int64_t>(totals.repeaters) - before.repeaters;
  const bool turns = (before.users > 0) != (totals.users > 0);
  if (turns) live_items_ += sign;
  if (turns || before.empty() || totals.empty()) {
    judge(cell.id);
  } else if (eligible(cell.id)) {
    standings_[cell.id] = standing_with(totals.users);
  }
}

void Catalog::count_line(ItemId item, int sign) {
  totals_.edit(item).lines += sign;
  judge(item);
}

std::size_t Catalog::index_bytes() const {
  return terms_.resident_bytes() + ids_.bucket_count() * 41 + long_name_bytes_ + standings_.capacity() * 9 / 8 +
         heap_bytes(products_) + 48 * unused_.size() + heap_bytes(free_);
}

}  // namespace freshet
