#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

// The top-k of many scored ids. It stays exact as single scores change, without looking at the other ids. An entry has
// an `id` and a `score`, and is a candidate if its score is above 0. `better` must be a strict total order on entries.
template <class Entry>
struct Shortlist {
  static constexpr std::size_t kNowhere = SIZE_MAX;

  std::vector<Entry> entries;  // Best first.
  // Every candidate outside the list is worse than all entries, and scores no more than this floor. A floor of 0 means
  // that the list holds all candidates. Never use the floor's id, which may have been reused since.
  Entry floor{};

  bool complete() const { return floor.score <= 0; }
  // Returns false once too many entries have dropped below the floor. The list must then be filled again.
  bool has_best(std::size_t count) const { return complete() || entries.size() >= count; }

  // `best` must be sorted, and hold the best `capacity` candidates, or all of them if there are fewer.
  void fill(const std::vector<Entry>& best, std::size_t capacity) {
    entries = best;
    floor = best.size() < capacity ? Entry{} : best.back();
  }

  struct Outcome {
    std::size_t first_changed = kNowhere;
    bool held = false;
  };

  // Records one id's new score.
  template <class Better>
  Outcome update_score(const Entry& entry, std::size_t capacity, const Better& better) {
    Outcome outcome;
    if (const auto old = std::ranges::find(entries, entry.id, &Entry::id); old != entries.end()) {
      if (*old == entry) return {kNowhere, true};
      outcome.first_changed = old - entries.begin();
      // Most changes are too small to move the entry.
      if (old + 1 != entries.end() && better(entry, old[1]) && (old == entries.begin() || better(old[-1], entry))) {
        *old = entry;
        return {outcome.first_changed, true};
      }
      entries.erase(old);
    }
    const bool beats_a_member = !entries.empty() && better(entry, entries.back());
    if (entry.score <= 0 || (!beats_a_member && entry.score <= floor.score)) return outcome;
    const std::size_t place = std::lower_bound(entries.begin(), entries.end(), entry, better) - entries.begin();
    const bool full = entries.size() == capacity;
    if (place < capacity) {
      if (full) entries.pop_back();
      if (entries.size() == entries.capacity()) entries.reserve(std::min(capacity, 2 * entries.size() + 1));
      entries.insert(entries.begin() + place, entry);
      outcome = {std::min(outcome.first_changed, place), true};
    }
    if (full) floor = entries.back();
    return outcome;
  }

  // Like `update_score`, but for many ids in one pass. `is_rescored` says which entries have a new score. `rescored`
  // holds the new scores, may omit those below the floor, and is emptied.
  template <class IsRescored, class Better>
  void update_scores(std::vector<Entry>& rescored, const IsRescored& is_rescored, std::size_t capacity,
                     const Better& better) {
    std::erase_if(entries, is_rescored);
    std::erase_if(rescored, [&](const Entry& entry) {
      return entry.score <= 0 || (entry.score <= floor.score && (entries.empty() || !better(entry, entries.back())));
    });
    if (rescored.size() > capacity + 1) {
      std::ranges::nth_element(rescored, rescored.begin() + capacity, better);
      rescored.resize(capacity + 1);
    }
    std::ranges::sort(rescored, better);
    std::size_t kept = entries.size();
    entries.resize(kept + rescored.size());
    for (std::size_t to = entries.size(); !rescored.empty(); rescored.pop_back()) {
      while (kept > 0 && better(rescored.back(), entries[kept - 1])) entries[--to] = entries[--kept];
      entries[--to] = rescored.back();
    }
    if (entries.size() <= capacity) return;
    entries.resize(capacity);
    floor = entries.back();
  }
};

}  // namespace freshet
