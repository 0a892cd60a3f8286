#include "engine/store/tables.h"

#include <fmt/format.h>

#include <cassert>

namespace freshet {

Table::Table(Tables& tables, TableTag tag) : tables_(tables), tag_(tag) {
  assert(!tables.tables_.contains(prefix_of(tag)));
  tables.tables_[prefix_of(tag)] = this;
}

Table::~Table() { tables_.tables_.erase(prefix_of(tag_)); }

void Tables::discard_stored(TableTag tag) {
  store_.wait();
  store_.scan(prefix_of(tag), [this](std::string_view key, std::string_view) { store_.stage(key, std::nullopt); });
}

void Tables::checkpoint() {
  const std::unique_ptr<Commit> commit = store_.begin_commit();
  for (const auto& [tag, table] : tables_) table->flush(*commit);
  commit->finish();
}

void Tables::set_memory(std::size_t bytes, std::function<std::size_t()> other_resident_bytes) {
  memory_bytes_ = bytes;
  other_resident_bytes_ = std::move(other_resident_bytes);
}

void Tables::trim() {
  const std::size_t resident = resident_bytes();
  if (resident > memory_bytes_ - memory_bytes_ / 16) {
    throw FatalError(
        fmt::format("the memory budget is too small: the catalogue needs {} MiB to stay resident, and the engine's "
                    "share is {} MiB. "
                    "Raise the `memory` setting; the state keeps its last checkpoint",
                    resident / kMiB, memory_bytes_ / kMiB));
  }
  const std::size_t free = memory_bytes_ - resident, budget = std::min(cache_budget_, free - free / 16);
  std::size_t cached = cached_bytes();
  if (cached > budget) {
    // An evicted record is read again from the store, which must by then have its last commit.
    store_.wait();
    // Evicting more than is needed spreads the cost of finding the oldest records.
    const double share = 0.85 * static_cast<double>(budget) / static_cast<double>(cached);
    for (const auto& [tag, table] : tables_) {
      table->evict(static_cast<std::size_t>(share * static_cast<double>(table->cached_bytes())));
    }
    cached = cached_bytes();
  }
  const std::size_t growth = free / 8;  // Kept clear for what the caches take in before the next call.
  spare_bytes_ = std::min(cache_budget_, std::max(free / 16 + cached + growth, free) - cached - growth);
  room_ =
      static_cast<std::int64_t>(std::min(budget - budget / 16, cached + growth)) - static_cast<std::int64_t>(cached);
}

bool Tables::take_room(std::size_t bytes) { return room_ > 0 && (room_ -= static_cast<std::int64_t>(bytes)) > 0; }

std::size_t Tables::resident_bytes() const {
  std::size_t bytes = other_resident_bytes_ ? other_resident_bytes_() : 0;
  for (const auto& [tag, table] : tables_) bytes += table->resident_bytes();
  return bytes;
}

std::size_t Tables::cached_bytes() const {
  std::size_t bytes = 0;
  for (const auto& [tag, table] : tables_) bytes += table->cached_bytes();
  return bytes;
}

bool SingleRecord::load(const std::function<void(ByteReader&)>& read) const {
  std::string bytes;
  if (!tables_.store().get(prefix_of(tag_), bytes)) return false;
  ByteReader in(bytes);
  read(in);
  return true;
}

void SingleRecord::flush(Commit& commit) {
  ByteWriter out;
  write_(out);
  commit.write(prefix_of(tag_), out.bytes());
}

}  // namespace freshet
