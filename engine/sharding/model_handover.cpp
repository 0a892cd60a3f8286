// Sharing what has not changed: a state that founds a cluster holds models that the others can get in no other way.
#include "engine/parts.h"
#include "engine/sharding/model_exchange.h"

namespace freshet {
namespace {

// Beside what has changed, which must not wait for these.
constexpr Id kHandedOverPerTurn = 4096;

}  // namespace

void ModelExchange::share_lists_of(Shard shard) {
  list_handover_.shards.insert(shard);
  list_handover_.next = 0;
}

void ModelExchange::share_vectors_of(Shard shard) {
  if (!parts_.ncf) return;
  for (Handover* handover : {&item_handover_, &user_handover_}) {
    handover->shards.insert(shard);
    handover->next = 0;
  }
}

bool ModelExchange::owes_vectors_of(Shard shard) const {
  return item_handover_.shards.contains(shard) || user_handover_.shards.contains(shard);
}

void ModelExchange::hand_over(std::vector<SharedRecord>& records) {
  const Ownership& ownership = parts_.ownership;
  const auto advance = [&](Handover& handover, std::size_t end, const auto& visit) {
    std::erase_if(handover.shards, [&](Shard shard) { return !ownership.owned.contains(shard); });
    if (handover.shards.empty()) return;
    for (Id left = kHandedOverPerTurn; left > 0 && handover.next < end; --left) visit(handover.next++);
    if (handover.next >= end) handover.shards.clear();
  };
  const Catalog& catalog = parts_.cells.catalog();
  advance(list_handover_, catalog.size(), [&](ItemId item) {
    if (list_handover_.shards.contains(ownership.shard_of(catalog.name(item))) &&
        !parts_.item_neighbors.top(item).empty()) {
      records.push_back(list_record(item));
    }
  });
  advance(item_handover_, catalog.size(), [&](ItemId item) {
    if (parts_.ncf->knows(item)) records.push_back(item_record(item));
  });
  advance(user_handover_, parts_.cells.user_count(), [&](UserId id) {
    if (id % 256 == 0) parts_.tables.trim();
    if (!parts_.cells.user_ids().contains(id)) return;
    const User& user = parts_.cells.user(id);
    if (user.history.cell_count() > 0 && user_handover_.shards.contains(ownership.shard_of(user.name)))
      add_user_record(id, records);
  });
}

}  // namespace freshet
