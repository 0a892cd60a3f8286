#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/events/event.h"

namespace freshet {

// What a record or a row can say. kDateField is a date that stands beside a clock time, or in its place.
enum Field : std::uint8_t {
  kUserField,
  kItemField,
  kTypeField,
  kRatingField,
  kTimeField,
  kTitleField,
  kTagsField,
  kAvailableField,
  kDateField,
  kAttributesField,
  kEmbeddingField,
  kOrderField,
  kQuantityField,
  kValueField,
  kAliasField,
  kScenarioField,
  kLineField,
  kCurrencyField,
  kItemsField,
  kPositionField,
  kEngagementField,
  kContextField,
  kPriceField,
  // These take effect only where a setting names them.
  kDiscountField,
  kRefundedField,
  kCountField,
  kOutcomeField,
  kLengthField,
  kFieldCount
};

inline constexpr std::array<std::string_view, kFieldCount> kFieldNames = {
    "user",      "item",     "type",       "rating",    "time",  "title",    "tags",
    "available", "date",     "attributes", "embedding", "order", "quantity", "value",
    "alias",     "scenario", "line",       "currency",  "items", "position", "engagement",
    "context",   "price",    "discount",   "refunded",  "count", "outcome",  "length"};

// What a file is read for.
enum class Content { kEvents, kPairs, kCatalogue };

bool has_field(Content content, Field field);

// Such as input.user or items.id.
std::string setting_of(Content content, Field field);

struct NameMeaning {
  Field field;
  // The lowest wins: 0 for the field's own name, more for a less certain one.
  std::uint8_t rank;
};

// Of a name such as `movie`, which is as likely a value.
inline constexpr std::uint8_t kRankOfAWord = 4;

// Letters and digits only, in lower case, without a unit or a type such as `(UTC)` or `:float`.
std::string plain_name(std::string_view name);

// The field that a column or a key of this name holds, if the name is a common one.
std::optional<NameMeaning> common_meaning(std::string_view name, Content content);

// A return that takes back all of its order, whatever else it says.
inline constexpr std::string_view kCancellationType = "cancel_order";
// Means a return even where `return` has a weight, and so is a type of its own.
inline constexpr std::string_view kPlainReturnType = "return_purchase";

// A `user` event that was made from a row of a file. It does not apply to a user who has been erased.
inline constexpr std::string_view kUserRowType = "user_row";

// The types that are no interaction. An action's first name is its usual one.
inline constexpr std::pair<std::string_view, Action> kOwnActions[] = {
    {"delete", Action::kDeleteCell},      {"delete_user", Action::kDeleteUser}, {"delete_item", Action::kDeleteItem},
    {"item", Action::kDescribeItem},      {"return", Action::kReturn},          {"identify", Action::kIdentify},
    {"impression", Action::kImpression},  {"user", Action::kDescribeUser},      {kPlainReturnType, Action::kReturn},
    {kCancellationType, Action::kReturn}, {kUserRowType, Action::kDescribeUser}};

}  // namespace freshet
