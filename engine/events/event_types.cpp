#include "engine/events/event_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr std::pair<std::string_view, std::string_view> kSynonyms[] = {
    {"viewed", "view"},         {"page_view", "view"},    {"pageview", "view"},
    {"view_item", "view"},      {"clicked", "click"},     {"select_item", "click"},
    {"played", "play"},         {"watch", "play"},        {"listen", "play"},
    {"liked", "like"},          {"favorite", "like"},     {"favourite", "like"},
    {"save", "bookmark"},       {"wishlist", "bookmark"}, {"add_to_wishlist", "bookmark"},
    {"shared", "share"},        {"subscribe", "follow"},  {"comment_created", "comment"},
    {"add_to_cart", "cart"},    {"addtocart", "cart"},    {"basket", "cart"},
    {"buy", "purchase"},        {"order", "purchase"},    {"purchased", "purchase"},
    {"transaction", "purchase"}};

constexpr std::string_view kReservedTypes[] = {"delete", "delete_user", "delete_item", "item",
                                               "rating", "rate",        "dislike"};
// The weights of the types count_3, count_10 and so on, which input.count produces. The weight grows by 2 with each
// power of ten.
constexpr std::pair<int, Hundredths> kCountWeights[] = {{3, 200},      {10, 300},       {30, 400},
                                                        {100, 500},    {300, 600},      {1000, 700},
                                                        {10'000, 900}, {100'000, 1100}, {1'000'000, 1300}};
constexpr std::size_t kMaxTypes = 200;
constexpr double kLeastWeight = 0.01, kMostWeight = kMaxHundredths / 100.0;

}  // namespace

EventTypes::EventTypes()
    : weights_{{"view", 100},  {"click", 100},  {"play", 100},    {"like", 200}, {"bookmark", 200},
               {"share", 200}, {"follow", 200}, {"comment", 200}, {"cart", 300}, {"purchase", 500}} {
  for (const auto& [count, weight] : kCountWeights) weights_[fmt::format("count_{}", count)] = weight;
}

void EventTypes::bind(SettingTable& table) {
  const auto parse = [this](const std::string& type, const std::string& text) {
    const std::string name = spelling(type);
    if (name.empty() || std::ranges::count(kReservedTypes, name) > 0) throw UsageError("this type has no weight");
    const double weight = SettingTable::parse_number(text, 0, kMostWeight);
    if (weight > 0 && weight < kLeastWeight) throw UsageError(fmt::format("expected 0, or at least {}", kLeastWeight));
    weights_[name] = static_cast<Hundredths>(std::lround(weight * 100));
    if (weights_.size() > kMaxTypes + std::size(kCountWeights))
      throw UsageError(fmt::format("there can be {} types at most", kMaxTypes));
  };
  const std::string accepts =
      fmt::format("{}, or 0; for up to {} types", SettingTable::describe_range(kLeastWeight, kMostWeight), kMaxTypes);
  table.add_family("weights.", "TYPE", accepts, parse, [this] {
    SettingValues values;
    for (const auto& [name, weight] : weights_) values[name] = fmt::format("{}", weight / 100.0);
    return values;
  });
}

std::optional<std::string> EventTypes::canonical(std::string_view type) const {
  std::string name = spelling(type);
  if (name.empty() || name == kDislike || weights_.contains(name)) return name;
  for (const auto& [synonym, meaning] : kSynonyms) {
    if (name == synonym) return std::string(meaning);
  }
  return std::nullopt;
}

Hundredths EventTypes::weight(std::string_view name) const {
  if (name.empty()) return 100;
  const auto found = weights_.find(name);
  return found == weights_.end() ? 0 : found->second;
}

std::string EventTypes::spelling(std::string_view type) {
  std::string name = lowercase(trimmed(type));
  std::ranges::replace_if(
      name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

}  // namespace freshet
