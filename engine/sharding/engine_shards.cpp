// The engine as one instance of a cluster.
#include "engine/publishing/publisher.h"

namespace freshet {

void Engine::own(const Ownership& ownership) {
  EngineParts& parts = *parts_;
  const bool gains = parts.exchange ? !std::ranges::includes(parts.ownership.owned, ownership.owned) : true;
  parts.ownership = ownership;
  if (!parts.exchange) {
    parts.exchange = std::make_unique<ModelExchange>(parts);
    if (keeps_recommendation_models(parts.settings))
      parts.item_neighbors.watch([&exchange = *parts.exchange](Id item) { exchange.note_list(item); });
    parts.lessons.keep_to([&parts](UserId user) { return parts.owns_user(user); });
  }
  parts.item_neighbors.own(parts.ownership);
  if (parts.user_neighbors) parts.user_neighbors->own(parts.ownership);
  if (gains && !ownership.owned.empty()) publisher_->republish_all();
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
