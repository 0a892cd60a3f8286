#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

enum class Action : std::uint8_t { kInteract, kDeleteCell, kDeleteUser, kDeleteItem, kDescribeItem };

// The fields that an `item` event gives.
struct ItemDetails {
  std::optional<std::string> title;
  std::optional<std::vector<std::string>> tags;
  std::optional<bool> available;
};

// An event that has passed every check of the decoder: the engine rejects nothing.
struct Event {
  Action action = Action::kInteract;
  std::string user;
  std::string item;
  // For kInteract: a name that EventTypes::canonical returned. Empty for a bare rating, or for no type at all.
  std::string type;
  std::optional<Hundredths> rating;
  // Without one, the newest time so far stands in.
  std::optional<Time> time;
  // When its record arrived. No event moves the engine's clock past that.
  Time arrived = std::numeric_limits<Time>::max();
  std::shared_ptr<const ItemDetails> details;
};

// The input of one round. A record gives no event when it is bad or filtered out, and several when it holds an array.
struct Batch {
  std::vector<Event> events;
  std::uint64_t records = 0;

  // What so large a round publishes is soon out of date. It goes by size alone, so that a replay can repeat it.
  bool is_bulk() const { return events.size() > 2500; }
};

}  // namespace freshet
