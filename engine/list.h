#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

enum class ListKind : std::uint8_t {
  kItemNeighbors,
  kUserNeighbors,
  kEmbeddingNeighbors,
  kRecommendations,
  kTrending,
  kUnavailable,
};
inline constexpr std::array<std::string_view, 6> kListKindNames = {
    "item_neighbors", "user_neighbors", "embedding_neighbors", "recommendations", "trending", "unavailable"};
inline constexpr std::string_view kTrendingId = "all";

inline std::string_view name_of(ListKind kind) { return kListKindNames[static_cast<std::size_t>(kind)]; }

inline std::optional<ListKind> list_kind_named(std::string_view name) {
  for (std::size_t kind = 0; kind < kListKindNames.size(); ++kind) {
    if (kListKindNames[kind] == name) return static_cast<ListKind>(kind);
  }
  return std::nullopt;
}

// Why an item is recommended.
enum class Reason : std::uint8_t { kNone, kSimilar, kChosenAfter, kPeers, kTaste, kTrending, kNew };
inline constexpr std::array<std::string_view, 7> kReasonNames = {"",      "similar",  "chosen_after", "peers",
                                                                 "taste", "trending", "new"};

// In a list for a sink, the views point into the engine and last for the call. A Reader's lists own their text.
struct ListEntry {
  std::string_view id;
  float score = 0;
  std::uint32_t support = 0;  // Of item and user neighbours only.
  Reason reason = Reason::kNone;
  std::array<std::string_view, 3> because{};  // The user's items behind the entry; unused places are empty.
};

struct List {
  ListKind kind = ListKind::kItemNeighbors;
  std::string id;
  std::uint64_t seq = 0;
  std::vector<ListEntry> entries;
  bool unavailable = false;  // All that a list of kind kUnavailable says.

  std::shared_ptr<const std::string> text;  // What the entries point into, after `own_text`.

  void own_text();
  bool is_tombstone() const { return entries.empty() && !unavailable; }
};

// Where the engine hands over lists, a bounded number at a time, on the thread that owns it.
class ListSink {
 public:
  virtual ~ListSink() = default;
  virtual void publish(std::span<const List> lists) = 0;
};

}  // namespace freshet
