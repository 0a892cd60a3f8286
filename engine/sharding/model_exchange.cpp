// What goes out. model_import.cpp takes in what the other shards send.
#include "engine/sharding/model_exchange.h"

#include "engine/parts.h"

namespace freshet {
namespace {

// Every other instance reads each record, so their number must grow more slowly than the work that is divided.
constexpr std::size_t kLeastSharedOfAKind = 256, kEventsPerShare = 128, kSharedWhenIdle = 4096;
constexpr std::uint64_t kEventsBetweenNetworks = 200;

SharedRecord shared_record(Shard shard, std::string_view kind, std::string_view id, const ByteWriter& out) {
  return {shard, std::string(kind).append(id),
          out.bytes().empty() ? std::nullopt : std::optional<std::string>(out.bytes())};
}

}  // namespace

void ModelExchange::IdQueue::push(Id id) {
  if (id >= queued_.size()) queued_.resize(id + 1);
  if (queued_[id]) return;
  queued_[id] = true;
  order_.push_back(id);
}

std::vector<Id> ModelExchange::IdQueue::take(std::size_t most) {
  std::vector<Id> taken;
  for (; taken.size() < most && !order_.empty(); order_.pop_front()) {
    taken.push_back(order_.front());
    queued_[order_.front()] = false;
  }
  return taken;
}

// What was shared or merged counts half as much with each turn, as the other shards come to have it too.
ModelExchange::Backing& ModelExchange::backing_of(ItemId item) {
  if (item >= backing_.size()) backing_.resize(parts_.cells.catalog().size());
  Backing& backing = backing_[item];
  const auto turns = static_cast<int>(std::min<std::uint32_t>(turn_ - std::exchange(backing.turn, turn_), 30));
  backing.recent = std::ldexp(backing.recent, -turns);
  return backing;
}

void ModelExchange::note_round(std::span<const Example> learned) {
  if (!parts_.ncf || parts_.ownership.owned.empty()) return;
  for (const Example& example : learned) {
    ++backing_of(example.item).unshared;
    items_.push(example.item);
    users_.push(example.user);
  }
  std::size_t seen = 0;
  for (UserId user : parts_.changes.users_without_cells) {
    note_forgotten(user);
    if (++seen % 1024 == 0) parts_.tables.trim();
  }
}

void ModelExchange::note_forgotten(UserId user) {
  const std::string& name = parts_.cells.user(user).name;
  if (parts_.ownership.owns(name) && (users_gone_.empty() || users_gone_.back() != name)) users_gone_.push_back(name);
}

void ModelExchange::note_released(ItemId item) {
  backing_of(item) = {.turn = turn_};
  if (!parts_.ownership.owned.empty()) items_gone_.emplace_back(parts_.cells.catalog().name(item));
}

void ModelExchange::review(std::string_view key) {
  if (!key.starts_with(kSharedUser)) return;
  const std::string_view name = key.substr(kSharedUser.size());
  parts_.tables.trim();
  const UserId user = parts_.cells.find_user(name);
  if (user == kNoId || parts_.cells.user(user).history.cell_count() == 0) users_gone_.emplace_back(name);
}

std::vector<SharedRecord> ModelExchange::share() {
  const std::uint64_t events = parts_.seq - std::exchange(shared_seq_, parts_.seq);
  if (events > 0) {
    ++turn_;
    retry_early();
  }
  std::vector<SharedRecord> records;
  if (parts_.ownership.owned.empty()) {
    lists_ = items_ = users_ = {};
    list_handover_ = item_handover_ = user_handover_ = {};
    users_gone_.clear();
    items_gone_.clear();
    return records;
  }
  const std::size_t most =
      events == 0 ? kSharedWhenIdle : kLeastSharedOfAKind + std::min<std::size_t>(events / kEventsPerShare, 16'384);
  share_tombstones_of_items(records);
  share_lists(most, records);
  for (ItemId item : items_.take(most)) {
    if (parts_.ncf->knows(item)) records.push_back(item_record(item));
  }
  share_users(most, records);
  hand_over(records);
  if (parts_.seq >= networks_seq_ + kEventsBetweenNetworks) share_networks(records);
  return records;
}

bool ModelExchange::has_more_to_share() const {
  return !lists_.empty() || !items_.empty() || !users_.empty() || !users_gone_.empty() || !items_gone_.empty() ||
         !list_handover_.shards.empty() || !item_handover_.shards.empty() || !user_handover_.shards.empty();
}

SharedRecord ModelExchange::list_record(ItemId item) const {
  const Catalog& catalog = parts_.cells.catalog();
  ByteWriter out;
  for (const Neighbor& neighbor : parts_.item_neighbors.top(item, neighbors_drawn_on(parts_.settings.recommend))) {
    out.put_all(catalog.name(neighbor.id));
    out.put(neighbor.score);
  }
  return shared_record(parts_.ownership.shard_of(catalog.name(item)), kSharedList, catalog.name(item), out);
}

SharedRecord ModelExchange::item_record(ItemId item) {
  Backing& backing = backing_of(item);
  ByteWriter out;
  out.put(std::max(backing.unshared, 1.0F));
  out.put_all(parts_.ncf->item_row(item));
  backing.recent += std::exchange(backing.unshared, 0);
  return shared_record(*parts_.ownership.owned.begin(), kSharedItem, parts_.cells.catalog().name(item), out);
}

void ModelExchange::add_user_record(UserId user, std::vector<SharedRecord>& records) {
  const std::span<const float> row = parts_.ncf->user_row(user);
  if (row.empty() || !parts_.owns_user(user)) return;
  ByteWriter out;
  out.put_all(row);
  const std::string& name = parts_.cells.user(user).name;
  records.push_back(shared_record(parts_.ownership.shard_of(name), kSharedUser, name, out));
}

// First, since an item that was gone may be back.
void ModelExchange::share_tombstones_of_items(std::vector<SharedRecord>& records) {
  const Ownership& ownership = parts_.ownership;
  for (const std::string& name : std::exchange(items_gone_, {})) {
    if (parts_.ncf) records.push_back(shared_record(*ownership.owned.begin(), kSharedItem, name, {}));
    if (ownership.owns(name)) records.push_back(shared_record(ownership.shard_of(name), kSharedList, name, {}));
  }
}

void ModelExchange::share_lists(std::size_t most, std::vector<SharedRecord>& records) {
  for (ItemId item : lists_.take(most)) {
    const std::string_view name = parts_.cells.catalog().name(item);
    if (!name.empty() && parts_.ownership.owns(name)) records.push_back(list_record(item));
  }
}

// Tombstones come first, since a user who was gone may be back.
void ModelExchange::share_users(std::size_t most, std::vector<SharedRecord>& records) {
  const Ownership& ownership = parts_.ownership;
  for (const std::string& name : std::exchange(users_gone_, {})) {
    if (ownership.owns(name)) records.push_back(shared_record(ownership.shard_of(name), kSharedUser, name, {}));
  }
  for (UserId user : users_.take(most)) {
    if (records.size() % 256 == 0) parts_.tables.trim();
    add_user_record(user, records);
  }
}

void ModelExchange::share_networks(std::vector<SharedRecord>& records) {
  networks_seq_ = parts_.seq;
  const Shard shard = *parts_.ownership.owned.begin();
  ByteWriter out;
  if (parts_.ncf && !parts_.ncf->shared_weights().empty()) {
    out.put_all(parts_.ncf->shared_weights());
    records.push_back(shared_record(shard, kSharedTower, "", out));
  }
  if (shard != 0 || parts_.recommender->ranker().lessons() == 0) return;
  out.clear();
  parts_.recommender->ranker().write(out);
  records.push_back(shared_record(shard, kSharedRanker, "", out));
}

std::size_t ModelExchange::resident_bytes() const {
  return lists_.bytes() + items_.bytes() + users_.bytes() + heap_bytes(backing_) + early_bytes_;
}

}  // namespace freshet
