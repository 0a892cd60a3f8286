#include "engine/sharding/model_exchange.h"

#include "engine/models/models.h"
#include "engine/ranking/ranker.h"
#include "engine/ranking/signals.h"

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

ModelExchange::ModelExchange(Models& models, Ranker& ranker, const Ownership& ownership, Tables& tables)
    : view_(models.view()),
      item_neighbors_(models.item_neighbors()),
      ncf_(models.ncf()),
      ranker_(ranker),
      ownership_(ownership),
      tables_(tables) {
  if (keeps_recommendation_models(view_.settings)) item_neighbors_.watch([this](Id item) { lists_.push(item); });
}

bool ModelExchange::has_cells(UserId user) const {
  User scratch;
  return user != kNoId && view_.cells.peek_user(user, scratch).history.cell_count() > 0;
}

std::string ModelExchange::name_of_user(UserId user) const {
  User scratch;
  return view_.cells.peek_user(user, scratch).name;
}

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
  if (item >= backing_.size()) backing_.resize(view_.cells.catalog().size());
  Backing& backing = backing_[item];
  const auto turns = static_cast<int>(std::min<std::uint32_t>(turn_ - std::exchange(backing.turn, turn_), 30));
  backing.recent = std::ldexp(backing.recent, -turns);
  return backing;
}

void ModelExchange::note_round(const RoundChanges& changes, std::span<const Example> learned) {
  if (ncf_ == nullptr || ownership_.owned.empty()) return;
  for (const Example& example : learned) {
    ++backing_of(example.item).unshared;
    items_.push(example.item);
    users_.push(example.user);
  }
  for (const UserId user : changes.erased_users) note_forgotten(user);
  for (const UserId user : changes.users_without_cells) note_forgotten(user);
}

void ModelExchange::note_forgotten(UserId user) {
  const std::string name = name_of_user(user);
  if (ownership_.owns(name) && (users_gone_.empty() || users_gone_.back() != name)) users_gone_.push_back(name);
}

void ModelExchange::note_released(ItemId item) {
  backing_of(item) = {.turn = turn_};
  if (!ownership_.owned.empty()) items_gone_.emplace_back(view_.cells.catalog().name(item));
}

void ModelExchange::review(std::string_view key) {
  if (key.starts_with(kSharedUser)) {
    const std::string_view name = key.substr(kSharedUser.size());
    if (!has_cells(view_.cells.peek_user_id(name))) users_gone_.emplace_back(name);
  }
  for (const std::string_view kind : {kSharedItem, kSharedList}) {
    if (key.starts_with(kind) && view_.cells.catalog().find(key.substr(kind.size())) == kNoId)
      items_gone_.emplace_back(key.substr(kind.size()));
  }
}

std::vector<SharedRecord> ModelExchange::share() {
  const std::lock_guard lock(tables_.lock());
  const std::uint64_t events = view_.seq - std::exchange(shared_seq_, view_.seq);
  if (events > 0) {
    ++turn_;
    retry_early();
  }
  std::vector<SharedRecord> records;
  if (ownership_.owned.empty()) {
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
    if (ncf_->knows(item)) records.push_back(item_record(item));
  }
  share_users(most, records);
  hand_over(records);
  if (view_.seq >= networks_seq_ + kEventsBetweenNetworks) share_networks(records);
  return records;
}

bool ModelExchange::has_more_to_share() const {
  return !lists_.empty() || !items_.empty() || !users_.empty() || !users_gone_.empty() || !items_gone_.empty() ||
         !list_handover_.shards.empty() || !item_handover_.shards.empty() || !user_handover_.shards.empty();
}

SharedRecord ModelExchange::list_record(ItemId item) const {
  const Catalog& catalog = view_.cells.catalog();
  ByteWriter out;
  for (const Neighbor& neighbor : item_neighbors_.top(item, neighbors_drawn_on(view_.settings.recommend))) {
    out.put_all(catalog.name(neighbor.id));
    out.put(neighbor.score);
  }
  return shared_record(ownership_.shard_of(catalog.name(item)), kSharedList, catalog.name(item), out);
}

SharedRecord ModelExchange::item_record(ItemId item) {
  Backing& backing = backing_of(item);
  ByteWriter out;
  out.put(std::max(backing.unshared, 1.0F));
  out.put_all(ncf_->item_row(item));
  backing.recent += std::exchange(backing.unshared, 0);
  return shared_record(*ownership_.owned.begin(), kSharedItem, view_.cells.catalog().name(item), out);
}

void ModelExchange::add_user_record(UserId user, std::vector<SharedRecord>& records) {
  tables_.trim_now_and_then();
  const std::span<const float> row = ncf_->user_row(user);
  if (row.empty() || !view_.cells.is_owned(user, ownership_)) return;
  ByteWriter out;
  out.put_all(row);
  const std::string name = name_of_user(user);
  records.push_back(shared_record(ownership_.shard_of(name), kSharedUser, name, out));
}

// First, since an item that was gone may be back.
void ModelExchange::share_tombstones_of_items(std::vector<SharedRecord>& records) {
  for (const std::string& name : std::exchange(items_gone_, {})) {
    // Any of these shards may once have been its owner's lowest.
    for (const Shard shard : ownership_.owned) {
      if (ncf_ != nullptr) records.push_back(shared_record(shard, kSharedItem, name, {}));
    }
    if (ownership_.owns(name)) records.push_back(shared_record(ownership_.shard_of(name), kSharedList, name, {}));
  }
}

void ModelExchange::share_lists(std::size_t most, std::vector<SharedRecord>& records) {
  for (ItemId item : lists_.take(most)) {
    const std::string_view name = view_.cells.catalog().name(item);
    if (!name.empty() && ownership_.owns(name)) records.push_back(list_record(item));
  }
}

// Tombstones come first, since a user who was gone may be back.
void ModelExchange::share_users(std::size_t most, std::vector<SharedRecord>& records) {
  for (const std::string& name : std::exchange(users_gone_, {})) {
    if (ownership_.owns(name)) records.push_back(shared_record(ownership_.shard_of(name), kSharedUser, name, {}));
  }
  for (UserId user : users_.take(most)) add_user_record(user, records);
}

void ModelExchange::share_networks(std::vector<SharedRecord>& records) {
  networks_seq_ = view_.seq;
  const Shard shard = *ownership_.owned.begin();
  ByteWriter out;
  if (ncf_ != nullptr && !ncf_->shared_weights().empty()) {
    out.put_all(ncf_->shared_weights());
    records.push_back(shared_record(shard, kSharedTower, "", out));
  }
  if (shard != 0 || ranker_.steps() == 0) return;
  out.clear();
  ranker_.write(out);
  records.push_back(shared_record(shard, kSharedRanker, "", out));
}

std::size_t ModelExchange::resident_bytes() const {
  return lists_.bytes() + items_.bytes() + users_.bytes() + heap_bytes(backing_) + early_bytes_;
}

namespace {

// Beside what has changed, which must not wait for these.
constexpr Id kHandedOverPerTurn = 4096;

}  // namespace

void ModelExchange::share_lists_of(Shard shard) {
  list_handover_.shards.insert(shard);
  list_handover_.next = 0;
}

void ModelExchange::share_vectors_of(Shard shard) {
  if (ncf_ == nullptr) return;
  for (Handover* handover : {&item_handover_, &user_handover_}) {
    handover->shards.insert(shard);
    handover->next = 0;
  }
}

bool ModelExchange::owes_vectors_of(Shard shard) const {
  return item_handover_.shards.contains(shard) || user_handover_.shards.contains(shard);
}

void ModelExchange::hand_over(std::vector<SharedRecord>& records) {
  const auto advance = [&](Handover& handover, std::size_t end, const auto& visit) {
    std::erase_if(handover.shards, [&](Shard shard) { return !ownership_.owned.contains(shard); });
    if (handover.shards.empty()) return;
    for (Id left = kHandedOverPerTurn; left > 0 && handover.next < end; --left) visit(handover.next++);
    if (handover.next >= end) handover.shards.clear();
  };
  const Catalog& catalog = view_.cells.catalog();
  advance(list_handover_, catalog.size(), [&](ItemId item) {
    if (list_handover_.shards.contains(ownership_.shard_of(catalog.name(item))) && !item_neighbors_.top(item).empty()) {
      records.push_back(list_record(item));
    }
  });
  advance(item_handover_, catalog.size(), [&](ItemId item) {
    if (ncf_->knows(item)) records.push_back(item_record(item));
  });
  advance(user_handover_, view_.cells.user_count(), [&](UserId id) {
    if (view_.cells.user_ids().contains(id) && has_cells(id) &&
        user_handover_.shards.contains(ownership_.shard_of(name_of_user(id))))
      add_user_record(id, records);
  });
}

namespace {

constexpr std::size_t kMostEarlyBytes = 4 * kMiB, kEarlyRetriesPerTurn = 1024;

std::size_t early_record_bytes(std::string_view key, std::string_view value) { return key.size() + value.size() + 128; }

void move_towards(std::span<float> own, std::span<const float> other, float share) {
  for (std::size_t at = 0; at < own.size(); ++at) own[at] += share * (other[at] - own[at]);
}

}  // namespace

void ModelExchange::absorb(std::string_view key, std::optional<std::string_view> value) {
  const std::lock_guard lock(tables_.lock());
  if (const auto older = early_.find(key); older != early_.end()) {
    early_bytes_ -= early_record_bytes(key, older->second);
    early_.erase(older);
  }
  // This engine erases rows by its own reading of the input. A list's tombstone is an empty list.
  if (!value && !key.starts_with(kSharedList)) return;
  if (try_absorb(key, value.value_or("")) || !value || early_bytes_ > kMostEarlyBytes) return;
  early_.emplace(key, *value);
  early_bytes_ += early_record_bytes(key, *value);
}

void ModelExchange::retry_early() {
  auto next = early_.upper_bound(retry_after_);
  for (std::size_t left = kEarlyRetriesPerTurn; left > 0 && next != early_.end(); --left) {
    retry_after_ = next->first;
    if (try_absorb(next->first, next->second)) {
      early_bytes_ -= early_record_bytes(next->first, next->second);
      next = early_.erase(next);
    } else {
      ++next;
    }
  }
  if (next == early_.end()) retry_after_.clear();
}

bool ModelExchange::try_absorb(std::string_view key, std::string_view value) {
  ByteReader in(value);
  if (key.starts_with(kSharedList)) return absorb_list(key.substr(kSharedList.size()), in);
  if (key == kSharedRanker) absorb_ranker(in);
  if (ncf_ == nullptr) return true;
  if (key.starts_with(kSharedItem)) return absorb_item(key.substr(kSharedItem.size()), in);
  if (key.starts_with(kSharedUser)) return absorb_user(key.substr(kSharedUser.size()), in);
  if (key == kSharedTower) absorb_tower(in);
  return true;
}

bool ModelExchange::absorb_list(std::string_view name, ByteReader& in) {
  const Catalog& catalog = view_.cells.catalog();
  const ItemId item = catalog.find(name);
  if (item == kNoId) return false;
  std::vector<Neighbor> list;
  list.reserve(std::min(view_.settings.neighbors.k, neighbors_drawn_on(view_.settings.recommend)));
  for (std::string other; !in.done();) {
    in.get_all(other);
    const Neighbor neighbor{catalog.find(other), in.get<float>()};
    if (neighbor.id != kNoId) list.push_back(neighbor);
  }
  item_neighbors_.borrow(item, std::move(list));
  return true;
}

bool ModelExchange::read_floats(ByteReader& in, std::size_t count) {
  in.get_all(floats_);
  return floats_.size() == count && std::ranges::all_of(floats_, [](float value) { return std::isfinite(value); });
}

// A weighted mean cannot overshoot, however seldom the shards hear of each other. A row that has learned nothing here
// of late is replaced, so a rare item passes from shard to shard as if there were one trainer.
bool ModelExchange::absorb_item(std::string_view name, ByteReader& in) {
  const ItemId item = view_.cells.catalog().find(name);
  if (item == kNoId || view_.cells.catalog().totals(item).users == 0) return false;
  const auto examples = in.get<float>();
  if (!read_floats(in, ncf_->row_size()) || !std::isnormal(examples) || examples < 0) return true;
  Backing& backing = backing_of(item);
  if (!ncf_->knows(item)) backing.unshared = backing.recent = 0;
  backing.recent += examples;
  move_towards(ncf_->edit_item_row(item), floats_, examples / (backing.recent + backing.unshared));
  return true;
}

bool ModelExchange::absorb_user(std::string_view name, ByteReader& in) {
  if (ownership_.owns(name) || !read_floats(in, ncf_->row_size())) return true;
  tables_.trim_now_and_then();
  const UserId user = view_.cells.peek_user_id(name);
  if (!has_cells(user)) return false;
  ncf_->set_user_row(user, floats_);
  return true;
}

void ModelExchange::absorb_tower(ByteReader& in) {
  const std::span<float> weights = ncf_->shared_weights();
  if (!read_floats(in, weights.size())) return;
  move_towards(weights, floats_, 1 / static_cast<float>(ownership_.owned.empty() ? 1 : ownership_.shards));
}

// Every owner trains the ranker on all users' choices, so only a standby or a latecomer needs another's.
void ModelExchange::absorb_ranker(ByteReader& in) {
  const auto steps = ByteReader(in).get<std::uint64_t>();
  if (steps > (ownership_.owned.empty() ? 1 : 2) * ranker_.steps()) ranker_.read(in);
}

}  // namespace freshet
