#pragma once

#include <string>
#include <vector>

#include "engine/base/types.h"
#include "engine/events/attribute.h"

// The types in which the cells tell the models and the ranker about impressions, clicks and the users' context.
namespace freshet {

// Each state assigns ids to scenarios as the settings or the events first name them.
using ScenarioId = std::uint16_t;
inline constexpr ScenarioId kNoScenario = 0;
// Later positions in a list count as this one.
inline constexpr std::uint8_t kLastPlace = 63;

// One value of a context or of a user's attribute, as hashes that are the same in every state.
struct ContextKey {
  std::uint32_t name = 0, value = 0;  // The hash of the value includes the name.

  bool operator==(const ContextKey&) const = default;
};

struct UserTraits {
  AttributeValues attributes, context;
};

// Where an item was shown.
struct ListPlace {
  ScenarioId scenario = kNoScenario;
  std::uint8_t place = 0;      // The position, counted from 1, or 0 if it is not known.
  std::uint8_t list_size = 0;  // At most kLastPlace. It is 0 while the list's impressions are still arriving.
};

struct FeedbackNote {
  enum class Kind : std::uint8_t {
    kImpression,
    kClick,   // The first click on an impression.
    kChoice,  // A new cell of a user who has a context.
  };

  Kind kind = Kind::kImpression;
  ItemId item = kNoId;     // kNoId if the item has no id.
  std::uint64_t user = 0;  // A hash of the user's name.
  Time time = 0;
  ListPlace shown;
  std::uint32_t first = 0, end = 0;  // The user's context, as a range in Delta::contexts.
};

// One impression in a user's recent history, and whether it was clicked.
struct Showing {
  Time time = 0;
  ItemId item = 0;
  ListPlace shown;
  bool is_clicked = false;
};

// A list that a user was shown, at the moment when they click on it. Items that they clicked earlier are left out.
struct ClickedList {
  std::string user;
  std::vector<Showing> entries;  // On a repeated click, this lacks the clicked item too.
};

}  // namespace freshet
