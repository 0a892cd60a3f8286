#pragma once

#include "engine/answers/list.h"

namespace freshet {

// The requests that the engine takes, and its answers.

struct ListFilter {
  std::size_t k = 0;  // The list's length. 0 uses the length from the settings.
  std::size_t offset = 0;
  std::string tag;  // If set, only items with this tag are listed.
  std::vector<std::string> exclude;
  std::string condition;  // A request's `filter`.
  AttributeValues params;
  std::optional<Time> time;  // The value of `now` in conditions.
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

// docs/http.md describes each field. Unknown items are ignored.
struct Request {
  std::string scenario;
  std::string user;
  std::vector<std::string> session, items;  // Oldest first.
  std::optional<std::vector<std::string>> candidates;
  ListFilter filter;
  std::vector<RequestedBoost> boosts;
  std::vector<Pin> pins;
  AttributeValues context;              // If empty, the user's most recent context is used.
  std::size_t longest_list = SIZE_MAX;  // A greater `k` is refused, except for an audience.
};

struct Answer {
  List list;
  // "unknown_user" or "unknown_items" if the engine knows nothing of the request's user or items, and otherwise empty.
  // Models for which Scenario::falls_back_to_trending holds then return the trending items.
  std::string_view fallback;
};

struct UserItem {
  std::string user;
  std::string item;
};

// One neighbour's contribution to a predicted rating.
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
  std::string type;  // The type of the event that determines `value`: `rating`, a type's name, or empty.
};

struct ItemInfo {
  std::string title;
  std::vector<std::string> tags;
  bool available = true;
  std::uint32_t users = 0;
  AttributeValues attributes;
};

struct FoundItems {
  std::vector<std::string> ids;
  bool has_more = false;  // Further items match, or the search could not read them all.

  void keep_first(std::size_t most) {
    if (ids.size() <= most) return;
    ids.resize(most);
    has_more = true;
  }
};

struct EpochReport {
  std::size_t epoch = 0;  // From 1.
  UserId users_done = 0;  // Equals `users` in the last report of an epoch, and only there.
  UserId users = 0;
  std::uint64_t samples = 0;  // Positive and negative samples so far in this epoch.
  double loss = 0;            // The mean loss over those samples.
};
using ReportEpoch = std::function<void(const EpochReport&)>;

struct EngineStats {
  std::uint64_t seq = 0;
  std::uint64_t users = 0;  // Only users and items that have a live cell are counted.
  std::uint64_t items = 0;
  std::uint64_t cells = 0;
  Time newest_time = kNever;
  // Lists that wait to be recomputed or published.
  std::uint64_t waiting_lists = 0;
  // These two count, since the engine was opened, how often a user chose an item that was new to them, and how often
  // that item was in their last published list.
  std::uint64_t choices = 0;
  std::uint64_t hits = 0;
  std::size_t resident_bytes = 0;
  std::size_t cached_bytes = 0;
  // Events dropped since the engine was opened because they were older than `window`.
  std::uint64_t too_old = 0;
  // These two count, since the engine was opened, the events dropped in the hour after their user's erasure, and the
  // impressions that came too late for the report.
  std::uint64_t just_erased = 0;
  std::uint64_t too_late_to_report = 0;
  std::vector<std::string> currencies_without_rate;
};

}  // namespace freshet
