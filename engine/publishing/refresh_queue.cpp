#include "engine/publishing/refresh_queue.h"

#include <cmath>

namespace freshet {
namespace {

constexpr std::size_t kMostIdleUsers = 50'000;

}  // namespace

RefreshQueue::RefreshQueue(Tables& tables, TableTag tag)
    : record_(tables, tag, [this](ByteWriter& out) {
        out.put(clock_);
        out.put(present_turn_);
        for (const auto& [user, place] : places_) out.put(place);
      }) {
  record_.load([this](ByteReader& in) {
    in.get(clock_);
    in.get(present_turn_);
    while (!in.done()) {
      const auto place = in.get<Place>();
      places_[place.user] = place;
      turns_.emplace(place.turn, place.user);
    }
  });
}

// Refreshes do the most good when each user's share of them is proportional to the square root of their rate of return.
void RefreshQueue::schedule(Place& place) {
  auto node = turns_.extract({place.turn, place.user});
  const auto idle = static_cast<double>(clock_ - place.last_active);
  place.turn = present_turn_ + std::sqrt((idle + 100) / place.visits);
  if (node.empty()) {
    turns_.emplace(place.turn, place.user);
  } else {
    node.value().first = place.turn;
    turns_.insert(std::move(node));
  }
}

void RefreshQueue::note_active(UserId user) {
  const auto [found, is_new] = places_.try_emplace(user, Place{0, clock_, 1, user});
  Place& place = found->second;
  // A return after a long absence counts as a whole visit, and the next click as hardly any. Old visits fade.
  const auto absence = static_cast<float>(clock_ - place.last_active);
  const float memory = 20 * static_cast<float>(places_.size());
  if (!is_new) place.visits = 1 + (place.visits - 1) * memory / (memory + absence) + absence / (absence + 50);
  place.last_active = clock_;
  schedule(place);
  if (places_.size() > kMostIdleUsers) remove(turns_.rbegin()->second);
}

void RefreshQueue::add_if_room(UserId user) {
  if (places_.size() >= kMostIdleUsers) return;
  if (const auto [found, is_new] = places_.try_emplace(user, Place{0, 0, 1, user}); is_new) schedule(found->second);
}

void RefreshQueue::remove(UserId user) {
  const auto found = places_.find(user);
  if (found == places_.end()) return;
  turns_.erase({found->second.turn, user});
  places_.erase(found);
}

void RefreshQueue::take(std::size_t count, std::vector<UserId>& users) {
  const std::size_t first = users.size();
  for (auto next = turns_.begin(); next != turns_.end() && users.size() - first < count; ++next) {
    if (places_.at(next->second).last_active == clock_) continue;
    present_turn_ = std::max(present_turn_, next->first);
    users.push_back(next->second);
  }
  for (std::size_t at = first; at < users.size(); ++at) schedule(places_.at(users[at]));
}

}  // namespace freshet
