#include "engine/publishing/placement_search.h"

#include <algorithm>

#include "engine/base/id_marks.h"

namespace freshet {
namespace {

constexpr std::uint64_t kFirstTries = 512, kTriesForAPlacement = 128;
constexpr std::size_t kMostSoughtItems = 1024, kMostNewItems = 64;

// A lap has an extra eighth, for the subjects that are added while it runs.
std::uint64_t lap_of(std::size_t subjects) { return subjects + subjects / 8; }

// The list is cut back only at twice its size, so that appending takes amortised constant time.
void append_to_newest(std::vector<ItemId>& items, ItemId item, std::size_t kept) {
  if (items.size() >= 2 * kept) items.erase(items.begin(), items.end() - static_cast<std::ptrdiff_t>(kept));
  items.push_back(item);
}

}  // namespace

PlacementSearch::PlacementSearch(Tables& tables, TableTag tag)
    : record_(tables, tag, [this](ByteWriter& out) {
        for (const std::vector<Id>* ids : {&items_, &new_items_, &likely_}) out.put_all(*ids);
        out.put(left_in_lap_);
        out.put(tries_);
        out.put(cursor_);
        out.put(any_change_counts_);
      }) {
  record_.load([this](ByteReader& in) {
    for (std::vector<Id>* ids : {&items_, &new_items_, &likely_}) in.get_all(*ids);
    in.get(left_in_lap_);
    in.get(tries_);
    in.get(cursor_);
    in.get(any_change_counts_);
  });
}

void PlacementSearch::note_item(ItemId item, bool is_new, std::size_t subjects) {
  if (subjects == 0) return;
  if (!is_under_way()) {
    items_.clear();
    tries_ = 0;
    any_change_counts_ = false;
  }
  append_to_newest(items_, item, kMostSoughtItems);
  if (is_new) append_to_newest(new_items_, item, kMostNewItems);
  left_in_lap_ = lap_of(subjects);
  tries_ = std::max(tries_, kFirstTries);
}

void PlacementSearch::note_that_any_list_may_change(std::size_t subjects) {
  left_in_lap_ = tries_ = lap_of(subjects);
  any_change_counts_ = true;
}

std::vector<Id> PlacementSearch::take(std::size_t most, const std::function<std::vector<Id>(ItemId)>& likely_for,
                                      const std::function<Id(Id)>& next_after) {
  sorted_items_ = items_;
  sort_unique(sorted_items_);
  std::vector<Id> subjects;
  is_trying_likely_ = !likely_.empty() || !new_items_.empty();
  if (likely_.empty() && !new_items_.empty()) {
    likely_ = likely_for(new_items_.back());
    new_items_.pop_back();
  }
  for (; subjects.size() < most && !likely_.empty(); likely_.pop_back()) subjects.push_back(likely_.back());
  for (; !is_trying_likely_ && subjects.size() < most && left_in_lap_ > 0; --left_in_lap_) {
    if (const Id next = next_after(cursor_); next != kNoId) subjects.push_back(cursor_ = next);
  }
  return std::move(sort_unique(subjects));
}

bool PlacementSearch::is_worth_publishing(std::span<const ItemId> published, std::span<const Pick> picks) {
  if (any_change_counts_) return true;
  bool is_placed = false;
  for (std::size_t place = 0; place < picks.size() && !is_placed; ++place) {
    const auto earlier = published.first(std::min(place + 1, published.size()));
    is_placed = std::ranges::binary_search(sorted_items_, picks[place].item) &&
                std::ranges::count(earlier, picks[place].item) == 0;
  }
  if (!is_trying_likely_ && tries_ > 0) --tries_;
  if (is_placed) tries_ += kTriesForAPlacement;
  return is_placed;
}

}  // namespace freshet
