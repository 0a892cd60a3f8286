#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/base/types.h"
#include "engine/events/attribute.h"

namespace freshet {

enum class ListKind : std::uint8_t {
  kItemNeighbors,
  kUserNeighbors,
  kEmbeddingNeighbors,
  kRecommendations,
  kTrending,
  kUnavailable,
  kScenario,  // The kind's name is `kScenarioPrefix` followed by the scenario's name.
};
inline constexpr std::array<std::string_view, 6> kListKindNames = {
    "item_neighbors", "user_neighbors", "embedding_neighbors", "recommendations", "trending", "unavailable"};
inline constexpr std::string_view kTrendingId = "all";

inline constexpr std::string_view kScenarioPrefix = "scenario.";

inline std::string_view name_of(ListKind kind) {
  return kind == ListKind::kScenario ? "scenario" : kListKindNames[static_cast<std::size_t>(kind)];
}

struct ListKey {
  ListKind kind = ListKind::kItemNeighbors;
  std::string id;
  std::string scenario;  // For kScenario.

  // Parses `kind` as it is written in output records. Returns nullopt for an unknown kind.
  static std::optional<ListKey> of(std::string_view kind, std::string_view id);
  std::string kind_name() const;
  auto operator<=>(const ListKey&) const = default;
};

// Why an item is recommended.
enum class Reason : std::uint8_t {
  kNone,
  kSimilar,
  kChosenAfter,
  kPeers,
  kTaste,
  kTrending,
  kNew,
  kAlike,
  kTogether,
  kAgain,
  kRecent,
  kPopular,
  kPinned,
  kBoosted,
  kExplore
};
inline constexpr std::array<std::string_view, 15> kReasonNames = {
    "",         "similar", "chosen_after", "peers",   "taste",  "trending", "new",    "alike",
    "together", "again",   "recent",       "popular", "pinned", "boosted",  "explore"};

// In a list passed to a sink, the string views point into the engine and are valid only during the call. Lists from a
// Reader own their text.
struct ListEntry {
  std::string_view id;
  float score = 0;
  std::uint32_t support = 0;  // Set only for item neighbours, user neighbours and `together`.
  Reason reason = Reason::kNone;
  std::array<std::string_view, 3> because{};  // The user's items behind the entry; unused places are empty.
};

struct List : ListKey {
  std::uint64_t seq = 0;
  std::vector<ListEntry> entries;
  bool unavailable = false;  // The only content of a list of kind kUnavailable.
  // The scenario that made the list, which may be an experiment's arm. In published lists that are not of kind
  // kScenario, it is set only during an experiment.
  std::string made_by;
  std::vector<AttributeValues> fields;  // One element per entry, or none if the scenario returns no fields.

  std::shared_ptr<const std::string> text;  // What the entries point into, after `own_text`.

  void own_text();
  bool is_tombstone() const { return entries.empty() && !unavailable; }
};

// Receives the engine's lists in batches of bounded size, on the thread that owns the engine.
class ListSink {
 public:
  virtual ~ListSink() = default;
  virtual void publish(std::span<const List> lists) = 0;
};

}  // namespace freshet
