#include "engine/cells/catalog.h"

#include "engine/base/check.h"
#include "engine/base/stable_hash.h"

namespace freshet {
namespace {

// A description without a time arrived before the log's first timed event. It has no age, so it never lapses.
bool can_lapse(const Description& description) {
  return !description.is_catalogued && description.newest_time != kNever;
}

bool has_lapsed(const Description& description, Time horizon) {
  return can_lapse(description) && description.newest_time < horizon;
}

const Embedding& embedding_of(const Item& item) {
  static const Embedding kNone;
  return item.description ? item.description->embedding : kNone;
}

}  // namespace

void ItemTotals::count(const Cell& cell, std::span<const Fact> facts, FactKind purchase, int sign) {
  cells += sign;
  if (std::ranges::count(facts, purchase, [](const Fact& fact) { return static_cast<FactKind>(fact.kind); }) > 0)
    buyers += sign;
  if (std::ranges::any_of(facts, [&cell](const Fact& fact) { return fact.time != cell.time; })) repeaters += sign;
  if (cell.disliked()) return;
  users += sign;
  value_squares += std::int64_t{sign} * cell.value * cell.value;
  if (cell.engagement > 0) {
    engaged += sign;
    engagement_sum += std::int64_t{sign} * (cell.engagement - 1);
  }
  if (!cell.rated()) return;
  ratings += sign;
  rating_sum += sign * cell.value;
}

Catalog::Catalog(const EngineSettings& settings, Tables& tables, const DigestKey& key, bool rebuilding)
    : settings_(settings),
      key_(key),
      items_(tables, TableTag::kItems),
      totals_(tables, TableTag::kItemTotals),
      dormant_(tables, TableTag::kDormantItems),
      meta_(tables, TableTag::kCatalogMeta,
            [this](ByteWriter& out) {
              out.put(static_cast<ItemId>(size()));
              out.put(has_catalogue_);
              vectors_.write_centres(out);
            }),
      terms_(key) {
  items_.load();
  totals_.open(rebuilding);
  grow(items_.size());
  meta_.load([&](ByteReader& in) {
    // Free ids at the end have no record, but the other tables are sized by the old count until they are rebuilt.
    if (const auto numbers = in.get<ItemId>(); !rebuilding) grow(numbers);
    in.get(has_catalogue_);
    vectors_.read_centres(in);
  });
}

void Catalog::open(bool rebuilding, Time horizon) {
  // A rebuild may come with a different window, which changes which descriptions have lapsed.
  const auto has_wrong_lapse = [&](const Item& item) {
    return rebuilding && item.description && item.description->lapsed != has_lapsed(*item.description, horizon);
  };
  const auto update_lapse = [horizon](Description& description) {
    description.lapsed = has_lapsed(description, horizon);
  };
  for (ItemId item = 0; item < size(); ++item) {
    if (has_wrong_lapse(items_[item])) update_lapse(*items_.edit(item).description);
    items_[item].empty() ? free_.push_back(item) : index(item);
  }
  if (!rebuilding) return;
  std::set<std::string> offered;
  dormant_.for_each([&](const NameDigest&, const Item& item) {
    const Description* const known = item.description.get();
    if (known != nullptr && known->available && !known->withdrawn && !has_lapsed(*known, horizon))
      offered.insert(item.name);
  });
  for (const std::string& name : offered) {
    update_lapse(*edit(name).description);
    add(name);
  }
}

void Catalog::update_eligibility(ItemId item) {
  const Description* const known = items_[item].description.get();
  const bool offered = items_[item].is_offered();
  eligible_[item] = known != nullptr ? offered || (known->available && !known->withdrawn && totals_[item].cells > 0)
                                     : totals_[item].users > 0 && !(has_catalogue_ && settings_.items_required);
  popularity_buckets_[item] = eligible_[item] ? popularity_bucket_for(totals_[item].users) : 0;
  if (totals_[item].empty() && !offered) {
    unused_.insert(item);
  } else {
    unused_.erase(item);
  }
}

void Catalog::grow(std::size_t size) {
  items_.grow(size);
  totals_.grow(size);
  popularity_buckets_.resize(items_.size());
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
  engaged_ += totals_[item].engaged;
  engagement_sum_ += totals_[item].engagement_sum;
  terms_.update(item, items_[item].description.get());
  vectors_.insert(item, embedding_of(items_[item]));
  watch_for_lapse(item);
  note_product(item);
  ++version_;
  update_eligibility(item);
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
  FRESHET_CHECK(!name.empty() && find(name) == kNoId);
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
  vectors_.note_change(embedding_of(record).size());
  return item;
}

void Catalog::release(ItemId item) {
  FRESHET_CHECK(unused_.contains(item) && totals_[item] == ItemTotals());
  const auto indexed = ids_.find(name(item));
  long_name_bytes_ -= heap_bytes(indexed->first);
  ids_.erase(indexed);
  unused_.erase(item);
  terms_.update(item, nullptr);
  vectors_.erase(item, embedding_of(items_[item]));
  stop_watching(item);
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

void Catalog::watch_for_lapse(ItemId item) {
  const Description* const known = items_[item].description.get();
  if (settings_.window > 0 && known != nullptr && can_lapse(*known) && !known->lapsed)
    lapsing_.emplace(known->newest_time, item);
}

void Catalog::stop_watching(ItemId item) {
  if (items_[item].description) lapsing_.erase({items_[item].description->newest_time, item});
}

void Catalog::revise(const std::string& name, const std::function<bool(Item&)>& change, Delta& delta) {
  const ItemId item = find(name);
  Item& record = edit(name);
  const bool was_available = record.available();
  const Embedding old_embedding = embedding_of(record);
  if (item != kNoId) stop_watching(item);
  const bool changed = change(record);
  if (was_available != record.available()) delta.availability.push_back(name);
  if (item == kNoId) {
    if (!record.is_offered()) return;
    delta.eligibility.push_back(add(name));
    return delta.described.push_back(delta.eligibility.back());
  }

  watch_for_lapse(item);
  if (record.description && old_embedding != record.description->embedding) {
    vectors_.erase(item, old_embedding);
    vectors_.insert(item, record.description->embedding);
    vectors_.note_change(record.description->embedding.size());
  }
  if (changed) {
    terms_.update(item, record.description.get());
    note_product(item);
    ++version_;
  }
  const bool was_eligible = eligible(item);
  update_eligibility(item);
  if (was_eligible != eligible(item)) delta.eligibility.push_back(item);
  if (was_eligible != eligible(item) || changed) delta.described.push_back(item);
}

void Catalog::note_catalogue(Delta& delta) {
  has_catalogue_ = true;
  for (ItemId item = 0; item < size(); ++item) {
    if (!eligible(item)) continue;
    update_eligibility(item);
    if (!eligible(item)) delta.eligibility.push_back(item);
  }
}

void Catalog::describe(const Event& event, Time now, Time horizon, Delta& delta) {
  const ItemSource source = event.details->source;
  if (source != ItemSource::kEvent && !has_catalogue_) note_catalogue(delta);
  const auto change = [&](Item& record) {
    // Start as withdrawn, so that a description older than the item's delete only records that it once had one.
    if (!record.description) (record.description = std::make_unique<Description>())->withdrawn = true;
    if (event.time && *event.time < record.deleted_at) return false;
    Description& known = *record.description;
    const bool changed = known.update(*event.details, {event.time, std::max(now, record.deleted_at), source});
    known.withdrawn = known.withdrawn && source == ItemSource::kMissingFromFile;
    known.lapsed = has_lapsed(known, horizon);
    return changed;
  };
  revise(event.item, change, delta);
}

void Catalog::mark_deleted(const std::string& name, Time time, Delta& delta) {
  const auto change = [time](Item& record) {
    record.deleted_at = time;
    if (!record.description) return false;
    Description& known = *record.description;
    if (time >= known.newest_time) {
      known.withdrawn = true;
      known.is_in_file = false;
    }
    return known.drop_until(time);
  };
  revise(name, change, delta);
}

void Catalog::lapse_oldest(Delta& delta) {
  const auto change = [](Item& record) {
    record.description->lapsed = true;
    return false;
  };
  revise(std::string(name(lapsing_.begin()->second)), change, delta);
}

void Catalog::count(const Cell& cell, std::span<const Fact> facts, FactKind purchase, int sign) {
  ItemTotals& totals = totals_.edit(cell.id);
  FRESHET_CHECK(sign > 0 || totals.cells > 0);
  const ItemTotals before = totals;
  totals.count(cell, facts, purchase, sign);
  cells_ += sign;
  repeaters_ += static_cast<std::int64_t>(totals.repeaters) - before.repeaters;
  engaged_ += static_cast<std::int64_t>(totals.engaged) - before.engaged;
  engagement_sum_ += totals.engagement_sum - before.engagement_sum;
  const bool turns = (before.users > 0) != (totals.users > 0);
  if (turns) live_items_ += sign;
  if (turns || before.cells == 0 || totals.cells == 0) {
    update_eligibility(cell.id);
  } else if (eligible(cell.id)) {
    popularity_buckets_[cell.id] = popularity_bucket_for(totals.users);
  }
}

std::size_t Catalog::index_bytes() const {
  return terms_.resident_bytes() + ids_.bucket_count() * 41 + long_name_bytes_ +
         popularity_buckets_.capacity() * 9 / 8 + heap_bytes(products_) + vectors_.resident_bytes() +
         64 * lapsing_.size() + 48 * unused_.size() + heap_bytes(free_);
}

}  // namespace freshet
