#pragma once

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
  kReturn,        // Without an item, of a whole order.
  kIdentify,      // Has a user and an alias, and no item.
  kImpression,    // Has a scenario.
  kDescribeUser,  // Has the attributes of `details`, and no item.
};

// The user of an event that has only an alias is this and the alias.
inline constexpr std::string_view kAliasPrefix = "alias:";

inline constexpr std::size_t kMostContextNames = 16;

// What described an item.
enum class ItemSource : std::uint8_t {
  kEvent,
  kTopic,
  kPartialFile,
  kFile,      // A whole catalogue: its row also takes away what only an earlier file had said of the item.
  kLeftFile,  // Gives no field. An earlier file had the item, and the whole catalogue now lacks it.
};

// Items that have one value of this attribute are one product, together with the item that has it as its id.
inline constexpr std::string_view kVariantOf = "variant_of";

// The fields that an `item` event or a catalogue's row gives.
struct ItemDetails {
  std::optional<std::string> title;
  std::optional<std::vector<std::string>> tags;
  std::optional<bool> available;
  // Names are in lower case, and none is `id`, `title` or `tags`. No value removes the attribute.
  std::map<std::string, std::optional<AttributeValue>> attributes;
  // Finite numbers from the user's own model. An empty one removes it.
  std::optional<std::vector<float>> embedding;
  ItemSource source = ItemSource::kEvent;

  // Fills in `variant_of` and `available`, unless they are given, from the attributes that product feeds have for them.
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
  // Without one, the newest time so far stands in.
  std::optional<Time> time;
  // When its record arrived. No event moves the engine's clock past that.
  Time arrived = std::numeric_limits<Time>::max();
  std::shared_ptr<const ItemDetails> details;
  // Only beside the user of an account, who takes over the alias's events so far. Without the prefix.
  std::string alias;
  // Of the list that an impression or an interaction came from.
  std::string scenario;
  // Of a purchase or a return. Without a quantity or a value, that is 0; neither is negative.
  std::string order;
  float quantity = 0;
  Money value = 0;
  Currency currency;
  // Tells the lines of an order apart, and the returns. A kDeleteCell that has one withdraws only that line or return.
  std::string line;
  // An impression's place in its list, from 1; or 0 if it is not known.
  std::uint16_t position = 0;
  // Of an interaction: how much of the item was read, watched or heard, from 0 to 1.
  std::optional<float> engagement;
  // Where the user was, such as their country and device. Null or not empty; names are in lower case, and no value is a
  // list.
  std::shared_ptr<const AttributeValues> context;
};

// The input of one round. A record gives no event when it is bad or filtered out, and several when it holds an array.
struct Batch {
  std::vector<Event> events;
  std::uint64_t records = 0;
};

}  // namespace freshet
