#include "engine/cells/history.h"

#include "engine/base/check.h"
#include "engine/base/prefetch.h"
#include "engine/cells/delta.h"

namespace freshet {
namespace {

constexpr std::size_t kLeastFiltered = 48;

Time oldest_time(const Facts& facts) { return std::ranges::min(facts, {}, &Fact::time).time; }

// A cell with a single fact is not archived, since the fact can be recovered from the cell.
Fact only_fact(const Cell& cell) {
  return {cell.time, cell.id, cell.rated() ? cell.value : 0, cell.kind, cell.engagement};
}

bool needs_archive(const Facts& facts, const Valuation& valuation) {
  return facts.size() > 1 ||
         (facts.size() == 1 && facts[0].rated() && valuation.counted(facts[0].value) != facts[0].value);
}

auto older_by(const HistoryRules& rules) {
  return [&rules](const Cell& left, const Cell& right) { return rules.older(left, right); };
}

// Pushes onto a lazily built heap, if it has been built. A heap with too many stale entries is cleared, to be rebuilt.
template <class Value, class Order>
void push_if_made(std::vector<Value>& heap, const Value& value, std::size_t valid_at_most, Order order) {
  if (heap.size() > 2 * valid_at_most + 8) heap.clear();
  if (heap.empty()) return;
  heap.push_back(value);
  std::ranges::push_heap(heap, order);
}

}  // namespace

std::optional<Cell> History::cell(ItemId item, const HistoryRules& rules) const {
  if (const std::size_t place = place_of(item); place != kAbsent) return recent_[place];
  return has_older(item) ? cell_of(archive_->entries.at(item).facts, rules) : std::nullopt;
}

std::span<const Fact> History::facts_of(const Cell& cell) const {
  if (!archive_) return {&cell, 1};
  const auto found = archive_->entries.find(cell.id);
  return found == archive_->entries.end() ? std::span(&cell, 1) : found->second.facts;
}

Hundredths History::stored_value(const Cell& cell) const {
  if (!archive_ || !cell.rated()) return cell.value;
  const auto found = archive_->entries.find(cell.id);
  return found == archive_->entries.end() ? cell.value : stored_rating(found->second.facts);
}

std::size_t History::place_of(ItemId item) const {
  if (filter_ && (filter_word(item) >> item % 64 & 1) == 0) return kAbsent;
  for (std::size_t end = recent_.size(); end > 0; --end) {
    if (recent_[end - 1].id == item) return end - 1;
  }
  return kAbsent;
}

void History::prefetch_place(ItemId item) const {
  if (filter_) prefetch_line(&filter_word(item));
  prefetch_all(recent().last(std::min(filter_ ? SequenceChange::kContext : kLeastFiltered, recent_.size())));
  prefetch_line(recent_.data() + recent_.size());
}

void History::make_filter() {
  filter_ = std::make_unique<std::uint64_t[]>(filter_words());
  for (const Cell& cell : recent_) add_to_filter(cell.id);
}

void History::get_facts(ItemId item, std::size_t place, Facts& facts) const {
  facts.clear();
  if (archive_) {
    if (const auto found = archive_->entries.find(item); found != archive_->entries.end()) facts = found->second.facts;
  }
  if (facts.empty() && place != kAbsent) facts.push_back(only_fact(recent_[place]));
}

void History::set_facts(ItemId item, std::size_t place, const Facts& facts, const HistoryRules& rules,
                        const RecentChanged& changed) {
  const std::optional<Cell> cell = cell_of(facts, rules);
  unarchive(item);
  const bool stays_as_it_is = place != kAbsent && cell == recent_[place];
  if (place != kAbsent && !stays_as_it_is) erase_recent(place, changed);

  bool older = false;
  if (cell && !stays_as_it_is) {
    older = recent_.size() == rules.cap && rules.older(*cell, recent_.front());
    if (!older && recent_.size() == rules.cap) {
      Facts displaced;
      get_facts(recent_.front().id, 0, displaced);
      archive(recent_.front().id, displaced, rules, true);
      erase_recent(0, changed);
    }
    if (!older) insert_recent(*cell, rules, changed);
  }
  if (older || needs_archive(facts, rules)) archive(item, facts, rules, older);
  if (recent_.size() < rules.cap && older_count() > 0) promote_newest_older(rules, changed);
  if (archive_ && archive_->entries.empty()) archive_.reset();
  FRESHET_CHECK(recent_.size() <= rules.cap && (older_count() == 0 || recent_.size() == rules.cap));
}

void History::archive(ItemId item, const Facts& facts, const HistoryRules& rules, bool older) {
  if (!archive_) archive_ = std::make_unique<Archive>();
  Archive::Entry& entry = archive_->entries[item];
  archive_->fact_count += facts.size() - entry.facts.size();
  entry = {facts, older};
  push_if_made(archive_->oldest_facts, {oldest_time(facts), item}, archive_->entries.size(), std::greater{});
  if (!older) return;
  archive_->older.insert(item);
  push_if_made(archive_->newest_older, *cell_of(facts, rules), older_count(), older_by(rules));
}

void History::unarchive(ItemId item) {
  if (!archive_) return;
  const auto found = archive_->entries.find(item);
  if (found == archive_->entries.end()) return;
  archive_->older.erase(item);
  archive_->fact_count -= found->second.facts.size();
  archive_->entries.erase(found);
}

void History::insert_recent(const Cell& cell, const HistoryRules& rules, const RecentChanged& changed) {
  std::size_t place = recent_.size();
  if (place > 0 && rules.older(cell, recent_.back())) {
    place = std::ranges::upper_bound(recent_, cell, older_by(rules)) - recent_.begin();
  }
  const std::size_t old_words = filter_words();
  reserve_one_more(recent_);
  recent_.insert(recent_.begin() + place, cell);
  if (filter_ && filter_words() == old_words) {
    add_to_filter(cell.id);
  } else if (filter_ || recent_.size() >= kLeastFiltered) {
    make_filter();
  }
  changed(recent_, place, +1);
}

void History::erase_recent(std::size_t place, const RecentChanged& changed) {
  changed(recent_, place, -1);
  // A Bloom filter cannot remove an item, so drop it after about one removal in 64, before stale bits fill it.
  if (recent_[place].id % 64 == 0) filter_.reset();
  recent_.erase(recent_.begin() + place);
}

void History::promote_newest_older(const HistoryRules& rules, const RecentChanged& changed) {
  std::vector<Cell>& heap = archive_->newest_older;
  if (heap.empty()) {
    for_older_cells(rules, [&heap](const Cell& cell) { heap.push_back(cell); });
    std::ranges::make_heap(heap, older_by(rules));
  }
  for (;;) {
    std::ranges::pop_heap(heap, older_by(rules));
    const Cell newest = heap.back();
    heap.pop_back();
    if (!has_older(newest.id)) continue;
    Archive::Entry& entry = archive_->entries.at(newest.id);
    if (cell_of(entry.facts, rules) != newest) continue;
    entry.older = false;
    archive_->older.erase(newest.id);
    if (!needs_archive(entry.facts, rules)) unarchive(newest.id);
    return insert_recent(newest, rules, changed);
  }
}

Facts History::all_facts() const {
  Facts facts;
  if (archive_) {
    for (const auto& [item, entry] : archive_->entries)
      facts.insert(facts.end(), entry.facts.begin(), entry.facts.end());
  }
  for (const Cell& cell : recent_) {
    if (!archive_ || !archive_->entries.contains(cell.id)) facts.push_back(only_fact(cell));
  }
  return facts;
}

std::pair<Time, ItemId> History::oldest_fact() {
  if (!archive_) return {recent_.front().time, recent_.front().id};
  auto& heap = archive_->oldest_facts;
  for (;;) {
    if (heap.empty()) {
      for (const auto& [item, entry] : archive_->entries) heap.emplace_back(oldest_time(entry.facts), item);
      std::ranges::make_heap(heap, std::greater{});
    }
    const auto found = archive_->entries.find(heap.front().second);
    if (found != archive_->entries.end() && oldest_time(found->second.facts) == heap.front().first) break;
    std::ranges::pop_heap(heap, std::greater{});
    heap.pop_back();
  }
  if (!recent_.empty() && recent_.front().time < heap.front().first) return {recent_.front().time, recent_.front().id};
  return heap.front();
}

void History::write(ByteWriter& out) const {
  out.put_all(recent_);
  if (!archive_) return;
  for (const auto& [item, entry] : archive_->entries) {
    out.put(entry.older);
    out.put_all(entry.facts);
  }
}

void History::read(ByteReader& in) {
  filter_.reset();
  in.get_all(recent_);
  if (!in.done()) archive_ = std::make_unique<Archive>();
  while (!in.done()) {
    Archive::Entry entry;
    in.get(entry.older);
    in.get_all(entry.facts);

    archive_->fact_count += entry.facts.size();
    const ItemId item = entry.facts.at(0).id;
    if (entry.older) archive_->older.insert(item);
    archive_->entries.emplace_hint(archive_->entries.end(), item, std::move(entry));
  }
}

std::size_t History::heap_size() const {
  const std::size_t of_recent = heap_bytes(recent_) + (filter_ ? 8 * filter_words() + 16 : 0);
  if (!archive_) return of_recent;
  constexpr std::size_t kEntryBytes = 112;  // The map's node, and the allocator's overhead for its facts.
  return of_recent + sizeof(Archive) + archive_->entries.size() * kEntryBytes + archive_->fact_count * sizeof(Fact) +
         5 * archive_->older.bucket_count() + heap_bytes(archive_->newest_older) + heap_bytes(archive_->oldest_facts);
}

}  // namespace freshet
