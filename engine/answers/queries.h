#pragma once

#include "engine/answers/list.h"

namespace freshet {

// What the engine is asked, and what it answers.

struct ListFilter {
  std::size_t k = 0;  // 0: as the settings say.
  std::size_t offset = 0;
  std::string tag;  // Only items that have it.
  std::vector<std::string> exclude;
  std::string condition;  // A request's `filter`.
  AttributeValues params;
  std::optional<Time> time;  // What conditions take for `now`.
};

// The limits are the same for a scenario and for a request.
inline constexpr std::size_t kMostBoosts = 20, kMostPins = 100, kLastPinnedPlace = 1000;
inline constexpr double kLeastBoost = 0.001, kGreatestBoost = 1000;

struct Pin {
  std::string item;
  std::size_t at = 0;  // From 1.
};

struct RequestedBoost {
  std::string when;
  double by = 0;
};

// docs/http.md describes each field. Unknown items are passed over.
struct Request {
  std::string scenario;
  std::string user;
  std::vector<std::string> session, items;  // Oldest first.
  std::optional<std::vector<std::string>> candidates;
  ListFilter filter;
  std::vector<RequestedBoost> boosts;
  std::vector<Pin> pins;
  AttributeValues context;              // If it is empty, the user's last counts.
  std::size_t longest_list = SIZE_MAX;  // A greater `k` is refused, except for an audience.
};

struct Answer {
  List list;
  // "unknown_user" or "unknown_items" if there was nothing to go on. A model with filler then gives what is trending.
  std::string_view fallback;
};

struct UserItem {
  std::string user;
  std::string item;
};

// A neighbour's part in a predicted rating.
struct Vote {
  std::string id;
  double similarity = 0;
  std::uint32_t support = 0;
  double rating = 0;
};

struct Prediction {
  std::optional<double> rating;  // From the nearest neighbours.
  std::optional<float> score;    // From NCF.
  std::vector<Vote> votes;
};

struct HistoryEntry {
  std::string item;
  Time time = 0;
  double value = 0;
  std::string type;  // Of the event that gives the value: `rating`, a type's name, or empty.
};

struct ItemInfo {
  std::string title;
  std::vector<std::string> tags;
  bool available = true;
  std::uint32_t users = 0;
  AttributeValues attributes;
};

struct EpochReport {
  std::size_t epoch = 0;  // From 1.
  UserId users_done = 0;  // Equals `users` in the last report of an epoch, and only there.
  UserId users = 0;
  std::uint64_t samples = 0;  // Positives and negatives, in this epoch so far.
  double loss = 0;            // Their mean.
};
using ReportEpoch = std::function<void(const EpochReport&)>;

struct EngineStats {
  std::uint64_t seq = 0;
  std::uint64_t users = 0;  // With a live cell, as are the items.
  std::uint64_t items = 0;
  std::uint64_t cells = 0;
  Time newest_time = kNever;
  // Lists that wait to be recomputed or published.
  std::uint64_t waiting_lists = 0;
  // Since the engine was opened: choices of an item new to the user, and those found in the last published list.
  std::uint64_t choices = 0;
  std::uint64_t hits = 0;
  std::size_t resident_bytes = 0;
  std::size_t cached_bytes = 0;
  // Since the engine was opened: events that were dropped because the window had passed them.
  std::uint64_t too_old = 0;
  // Likewise: events dropped in the hour after their user's erasure, and impressions too late to be counted.
  std::uint64_t just_erased = 0;
  std::uint64_t too_late_to_report = 0;
  std::vector<std::string> currencies_without_rate;
};

}  // namespace freshet
