#pragma once

#include <string>
#include <vector>

#include "engine/base/types.h"
#include "engine/events/attribute.h"

// What the cells tell the models and the ranker about lists that were shown, and about the users' circumstances.
namespace freshet {

// Scenarios are numbered by each state as events name them.
using ScenarioId = std::uint16_t;
inline constexpr ScenarioId kNoScenario = 0;
// Later places of a list count as this one.
inline constexpr std::uint8_t kLastPlace = 63;

// One value of a context or of a user's attribute, as hashes that are the same in every state.
struct ContextKey {
  std::uint32_t name = 0, value = 0;  // The value's covers the name too.

  bool operator==(const ContextKey&) const = default;
};

struct UserTraits {
  AttributeValues attributes, context;
};

// Where an item was shown.
struct ListPlace {
  ScenarioId scenario = kNoScenario;
  std::uint8_t place = 0;      // From 1; 0 if it is not known.
  std::uint8_t list_size = 0;  // Up to kLastPlace; 0 while the list is still arriving.
};

struct FeedbackNote {
  enum class Kind : std::uint8_t {
    kImpression,
    kClick,   // The first on an impression.
    kChoice,  // A new cell, of a user who has a context.
  };

  Kind kind = Kind::kImpression;
  ItemId item = kNoId;     // None if it has no number.
  std::uint64_t user = 0;  // A hash of the name.
  Time time = 0;
  ListPlace shown;
  std::uint32_t first = 0, end = 0;  // In Delta::contexts.
};

// An impression of one user.
struct Showing {
  Time time = 0;
  ItemId item = 0;
  ListPlace shown;
  bool is_clicked = false;
};

// A list that a user was shown, as they click on it. Items that they have clicked in it before are left out.
struct ClickedList {
  std::string user;
  std::vector<Showing> entries;  // The clicked one is missing too if this is not its first click.
};

}  // namespace freshet
