#include "engine/store/tables.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/base/check.h"
#include "engine/base/types.h"

namespace freshet {
namespace {

// What a record costs a checkpoint, in bytes. It serves as a measure of both memory and copying time.
std::size_t checkpoint_cost(std::optional<std::string_view> value) { return value.value_or("").size() + 160; }

}  // namespace

Table::Table(Tables& tables, TableTag tag) : tables_(tables), tag_(tag) {
  FRESHET_CHECK(!tables.tables_.contains(prefix_of(tag)));
  tables.tables_[prefix_of(tag)] = this;
}

Table::~Table() {
  tables_.tables_.erase(prefix_of(tag_));
  if (std::ranges::count(tables_.unflushed_, this) == 0) return;
  // This happens only when the engine is destroyed during a checkpoint, which is then abandoned.
  tables_.unflushed_.clear();
  tables_.commit_.reset();
}

void Tables::discard_stored(TableTag tag) {
  finish_checkpoint();
  store_.wait();
  store_.scan(prefix_of(tag), [this](std::string_view key, std::string_view) { store_.stage(key, std::nullopt); });
}

void Tables::begin_checkpoint() {
  finish_checkpoint();
  commit_ = store_.begin_commit();
  for (auto next = tables_.rbegin(); next != tables_.rend(); ++next) unflushed_.emplace_back(next->second)->freeze();
}

bool Tables::checkpoint_step() {
  if (!commit_ || commit_->is_congested()) return false;
  flush_some();
  return true;
}

void Tables::finish_checkpoint() {
  while (commit_) flush_some();
}

void Tables::flush_some() {
  step_bytes_ = 0;
  while (!unflushed_.empty() && unflushed_.back()->flush()) unflushed_.pop_back();
  while (unflushed_.empty() && !kept_.empty() && step_has_room()) write_first_kept();
  if (unflushed_.empty() && kept_.empty()) std::exchange(commit_, nullptr)->finish();
}

void Tables::keep(std::string key, std::optional<std::string_view> value) {
  FRESHET_CHECK(commit_ && !kept_.contains(key));
  kept_bytes_ += checkpoint_cost(value);
  kept_.emplace(std::move(key), value);
}

void Tables::write_first_kept() {
  const auto first = kept_.extract(kept_.begin());
  commit_->write(first.key(), first.mapped());
  kept_bytes_ -= checkpoint_cost(first.mapped());
  step_bytes_ += checkpoint_cost(first.mapped());
}

void Tables::write(const std::string& key, std::optional<std::string_view> value) {
  while (!kept_.empty() && kept_.begin()->first < key) write_first_kept();
  commit_->write(key, value);
  step_bytes_ += checkpoint_cost(value);
}

void Tables::set_memory(std::size_t bytes, std::function<std::size_t()> other_resident_bytes) {
  memory_bytes_ = bytes;
  other_resident_bytes_ = std::move(other_resident_bytes);
}

bool Tables::evict_share(std::size_t budget, bool may_stage) {
  // Evict a little more than is needed, so that the next call does not have to evict again.
  const std::size_t cached = cached_bytes(),
                    excess = cached - budget + std::min(budget / 8, is_bulk_ ? 8 * kMiB : kMiB / 4);
  const double share = static_cast<double>(excess) / static_cast<double>(cached);
  for (const auto& [tag, table] : tables_)
    table->evict(static_cast<std::size_t>(std::ceil(share * static_cast<double>(table->cached_bytes()))), may_stage);
  return cached_bytes() <= budget;
}

// `reserve` is the extra memory for the copies of records that a running checkpoint keeps.
bool Tables::evict_within(std::size_t budget, std::size_t reserve, bool may_use_reserve) {
  if (is_checkpointing()) {
    // An evicted record will be read from the store again, so the checkpoint must be committed first.
    must_evict_ = cached_bytes() > budget && !evict_share(budget, false);
    if (!must_evict_ && kept_bytes_ <= reserve) return true;
    return may_use_reserve && cached_bytes() + kept_bytes_ <= budget + reserve;
  }
  if (cached_bytes() > budget) store_.wait();
  while (cached_bytes() > budget) evict_share(budget, true);
  return true;
}

void Tables::wait_until_trimmable() {
  finish_checkpoint();
  if (must_evict_) store_.wait();
}

bool Tables::try_to_trim(bool may_use_reserve) {
  const std::size_t resident = resident_bytes();
  if (resident > memory_bytes_ - memory_bytes_ / 16) {
    throw FatalError(fmt::format(
        "the memory budget is too small: the items and their models, which must stay in memory, have reached {} MiB "
        "and may need more. Of `memory`, {} MiB are left for them beside the program, the round, the store and the "
        "caches. Raise `memory`, for a start to twice its value, or hold fewer items: set a `window`, or leave out "
        "attributes that no rule needs. The state keeps its last checkpoint",
        (resident + kMiB - 1) / kMiB, (memory_bytes_ - memory_bytes_ / 16) / kMiB));
  }
  const std::size_t free = memory_bytes_ - resident, budget = std::min(cache_budget_, free - free / 16);
  if (!evict_within(budget, free / 16, may_use_reserve)) return false;
  const std::size_t cached = cached_bytes();
  measured_ = {resident, cached};
  const std::size_t growth = free / 8;  // Headroom for what the caches load before the next call.
  spare_bytes_ = std::min(cache_budget_, std::max(free / 16 + cached + growth, free) - cached - growth);
  room_ = static_cast<std::int64_t>(std::min(budget, cached + growth)) - static_cast<std::int64_t>(cached);
  return true;
}

bool Tables::try_reserve(std::size_t bytes) { return room_ > 0 && (room_ -= static_cast<std::int64_t>(bytes)) > 0; }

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

void SingleRecord::freeze() {
  ByteWriter out;
  write_(out);
  tables_.keep(prefix_of(tag_), out.bytes());
}

}  // namespace freshet
