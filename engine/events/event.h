#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/types.h"
#include "engine/events/attribute.h"
#include "engine/events/money.h"

namespace freshet {

enum class Action : std::uint8_t {
  kInteract,
  kDeleteCell,
  kDeleteUser,
  kDeleteItem,
  kDescribeItem,
  kReturn,        // If it has no item, the whole order is returned.
  kIdentify,      // Has a user and an alias, and no item.
  kImpression,    // Has a scenario.
  kDescribeUser,  // Has the attributes of `details`, and no item.
};

// An anonymous event has only an alias. Its `user` is this prefix followed by the alias.
inline constexpr std::string_view kAliasPrefix = "alias:";

inline constexpr std::size_t kMostContextNames = 16;

// Where an item's description came from.
enum class ItemSource : std::uint8_t {
  kEvent,
  kTopic,
  kPartialFile,
  kFile,  // A row of a complete catalogue file. It also removes the fields that only an earlier file had set.
  kMissingFromFile,  // Sets no field. It marks an item that was in an earlier file and is missing from the new complete
                     // one.
};

// Items with the same value of this attribute are variants of one product. So is the item whose id is that value.
inline constexpr std::string_view kVariantOf = "variant_of";

// The fields that an `item` event or a catalogue's row gives.
struct ItemDetails {
  std::optional<std::string> title;
  std::optional<std::vector<std::string>> tags;
  std::optional<bool> available;
  // Names are in lower case, and are never `id`, `title` or `tags`. A nullopt value removes the attribute.
  std::map<std::string, std::optional<AttributeValue>> attributes;
  // A vector of finite numbers from an external model. An empty vector removes the stored one.
  std::optional<std::vector<float>> embedding;
  ItemSource source = ItemSource::kEvent;

  // Derives `variant_of` and `available`, unless they are given, from their usual names in product feeds, such as
  // `item_group_id` and `stock_status`.
  void read_feed_attributes();
};

// An event that has passed every check of the decoder: the engine rejects nothing.
struct Event {
  Action action = Action::kInteract;
  std::string user;
  std::string item;
  // For kInteract: a name that EventTypes::canonical returned. Empty for a bare rating, or for no type at all.
  std::string type;
  std::optional<Hundredths> rating;
  // If the event has no time, the newest time seen so far is used.
  std::optional<Time> time;
  // When the event's record arrived. An event cannot advance the engine's clock beyond this time.
  Time arrived = std::numeric_limits<Time>::max();
  std::shared_ptr<const ItemDetails> details;
  // Set only if `user` is an account, which then takes over the alias's earlier events. It does not include
  // kAliasPrefix.
  std::string alias;
  // The scenario of the list that the impression or the interaction came from.
  std::string scenario;
  // These four describe a purchase or a return. `quantity` and `value` are never negative, and are 0 if not given.
  std::string order;
  float quantity = 0;
  Money value = 0;
  Currency currency;
  // Identifies one line of an order, or one return. A kDeleteCell with a `line` withdraws only that line or return.
  std::string line;
  // An impression's place in its list, from 1; or 0 if it is not known.
  std::uint16_t position = 0;
  // For an interaction: the share of the item that was read, watched or heard, from 0 to 1.
  std::optional<float> engagement;
  // The user's situation, such as their country and device. It is null rather than empty. Names are in lower case, and
  // no value is a list.
  std::shared_ptr<const AttributeValues> context;
};

// The input of one round. A record gives no event when it is bad or filtered out, and several when it holds an array.
struct Batch {
  std::vector<Event> events;
  std::uint64_t records = 0;
  // How many interactions are waiting behind this batch, as in a backfill or a backlog. It may be an estimate.
  std::uint64_t interactions_to_come = 0;

  std::uint64_t interactions() const { return std::ranges::count(events, Action::kInteract, &Event::action); }
};

}  // namespace freshet
