#include "engine/cells/identity/sourced_facts.h"

namespace freshet {

const SourcedFacts::Entries* SourcedFacts::find(std::string_view item) const {
  const auto found = items.find(item);
  return found == items.end() ? nullptr : &found->second;
}

void SourcedFacts::add(const std::string& item, const Entry& entry) {
  Entries& entries = items[item];
  entry_count_ -= std::erase_if(entries, [&entry](const Entry& old) {
    return old.source == entry.source && old.fact.time == entry.fact.time && old.fact.kind == entry.fact.kind;
  });
  entries.push_back(entry);
  ++entry_count_;
  newest = std::max(newest, entry.fact.time);
  if (entries.size() <= kMostEntries) return;
  const Facts shown = fold(entries, 0, kNever);
  const Time deleted = deleted_until(entries);
  const auto order = [&](const Entry& each) {
    const bool matters =
        each.fact.kind == kDeleteKind ? each.fact.time == deleted : std::ranges::count(shown, each.fact) > 0;
    return std::pair(matters, each.fact.time);
  };
  entries.erase(std::ranges::min_element(entries, {}, order));
  --entry_count_;
}

SourcedFacts::Entries SourcedFacts::take(const std::string& item, const std::function<bool(const Entry&)>& test) {
  Entries taken;
  const auto found = items.find(item);
  if (found == items.end()) return taken;
  std::ranges::copy_if(found->second, std::back_inserter(taken), test);
  entry_count_ -= std::erase_if(found->second, test);
  if (found->second.empty()) items.erase(found);
  return taken;
}

void SourcedFacts::drop_until(Time time) {
  for (auto& [item, entries] : items)
    entry_count_ -= std::erase_if(entries, [time](const Entry& entry) { return entry.fact.time <= time; });
  std::erase_if(items, [](const auto& item) { return item.second.empty(); });
}

Time SourcedFacts::oldest() const {
  Time time = INT64_MAX;
  for (const auto& [item, entries] : items) {
    for (const Entry& entry : entries) time = std::min(time, entry.fact.time);
  }
  return time;
}

Facts SourcedFacts::fold(const Entries& entries, ItemId item, Time from) {
  Facts facts;
  for (Entry entry : entries) {
    if (entry.fact.time < from) continue;
    entry.fact.id = item;
    if (entry.fact.kind == kDeleteKind) {
      drop_facts_until(facts, from = entry.fact.time);
    } else {
      add_fact(facts, entry.fact);
    }
  }
  return facts;
}

Time SourcedFacts::deleted_until(const Entries& entries) {
  Time time = kNever;
  for (const Entry& entry : entries) {
    if (entry.fact.kind == kDeleteKind) time = std::max(time, entry.fact.time);
  }
  return time;
}

void SourcedFacts::write(ByteWriter& out) const {
  out.put(newest);
  out.put(expiry_check);
  for (const auto& [item, entries] : items) {
    out.put_all(item);
    out.put_all(entries);
  }
}

void SourcedFacts::read(ByteReader& in) {
  in.get(newest);
  in.get(expiry_check);
  while (!in.done()) {
    Entries& entries = items.emplace_hint(items.end(), in.get_text(), Entries())->second;
    in.get_all(entries);
    entry_count_ += entries.size();
  }
}

std::size_t SourcedFacts::heap_size() const {
  constexpr std::size_t kItemBytes = 160;  // The map's node, the name, and the allocator's overhead.
  return items.size() * kItemBytes + entry_count_ * sizeof(Entry) * 3 / 2;
}

}  // namespace freshet
