// The engine as one instance of a cluster.
#include "engine/publishing/publisher.h"

namespace freshet {

void Engine::own(const Ownership& ownership) {
  EngineParts& parts = *parts_;
  std::set<Shard> gained = ownership.owned;
  if (parts.exchange) std::erase_if(gained, [&](Shard shard) { return parts.ownership.owned.contains(shard); });
  parts.ownership = ownership;
  if (!parts.exchange) {
    parts.exchange = std::make_unique<ModelExchange>(parts);
    if (keeps_recommendation_models(parts.settings))
      parts.item_neighbors.watch([&exchange = *parts.exchange](Id item) { exchange.note_list(item); });
    parts.lessons.keep_to([&parts](UserId user) { return parts.owns_user(user); });
  }
  parts.item_neighbors.own(parts.ownership);
  if (parts.user_neighbors) parts.user_neighbors->own(parts.ownership);
  if (!gained.empty()) publisher_->republish_all();
  if (!keeps_recommendation_models(parts.settings)) return;
  for (const Shard shard : gained) parts.exchange->share_lists_of(shard);
}

ModelExchange& Engine::exchange() { return *parts_->exchange; }

bool EngineParts::owns_user(UserId user) { return ownership.owns_all() || ownership.owns(cells.user(user).name); }

// An even share, whosever events they are: background work must not stand still while other shards' users are busy.
std::size_t EngineParts::own_events(const Batch& batch) const {
  const auto share_of = [this](std::size_t events) { return events * ownership.owned.size() / ownership.shards; };
  const std::size_t carried = seq % ownership.shards;
  return share_of(carried + batch.events.size()) - share_of(carried);
}

void EngineParts::keep_own_users(std::vector<UserId>& users) {
  if (ownership.owns_all()) return;
  std::size_t seen = 0;
  std::erase_if(users, [&](UserId user) {
    if (++seen % 1024 == 0) tables.trim();
    return !owns_user(user);
  });
}

}  // namespace freshet
