#pragma once

#include "app/evaluation/list_set.h"

namespace freshet::evaluation {

// How a list differs between A and B, from least to most.
enum class Change : std::uint8_t { kSame, kRescored, kReordered, kChanged, kOnlyA, kOnlyB };
inline constexpr std::array<std::string_view, 6> kChangeNames = {"same",    "rescored", "reordered",
                                                                 "changed", "only_a",   "only_b"};

struct ListChange {
  ListKey key;
  Change change = Change::kSame;
  double overlap = 1;  // The number of ids in both lists, divided by the longer list's length.
  std::vector<std::string> removed, added;
};

struct KindSummary {
  std::size_t lists = 0;                                  // In A, in B or in both.
  std::array<std::size_t, kChangeNames.size()> counts{};  // Indexed by Change.
  double overlap = 0;                                     // The mean over those lists.
};

struct ListDiff {
  std::map<ListKey, KindSummary> kinds;  // By `kind_of`.
  std::size_t lists = 0, differing = 0;
  // Sorted by least overlap. Lists whose ids changed come before lists that one side lacks, as they are more
  // informative.
  std::vector<ListChange> largest;
};

ListDiff diff_lists(const ListSet& a, const ListSet& b, std::size_t most_changes);

std::string diff_as_text(const ListDiff& diff);
std::string diff_as_json(const ListDiff& diff);

}  // namespace freshet::evaluation
