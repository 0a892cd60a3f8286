#include "engine/base/posting_list.h"

#include <algorithm>

#include "engine/base/check.h"

namespace freshet {

std::size_t PostingList::run_for(ItemId item) const {
  if (!earlier_) return 0;
  const std::vector<Run>& runs = earlier_->runs;
  return std::ranges::partition_point(runs, [item](const Run& items) { return items.back() < item; }) - runs.begin();
}

void PostingList::insert(ItemId item) {
  constexpr std::size_t kLongestRun = 1024;
  const std::size_t at = run_for(item);
  const bool is_last = at + 1 == run_count();
  Run& items = is_last ? last_ : earlier_->runs[at];
  items.insert(std::lower_bound(items.begin(), items.end(), item), item);
  if (!is_last) ++earlier_->items;
  if (items.size() < kLongestRun) return;

  if (!earlier_) earlier_ = std::make_unique<Earlier>();
  if (is_last) earlier_->items += kLongestRun / 2;
  Run& first_half = *earlier_->runs.emplace(earlier_->runs.begin() + static_cast<std::ptrdiff_t>(at));
  Run& second_half = is_last ? last_ : earlier_->runs[at + 1];
  first_half.assign(second_half.begin(), second_half.begin() + kLongestRun / 2);
  second_half.erase(second_half.begin(), second_half.begin() + kLongestRun / 2);
}

void PostingList::erase(ItemId item) {
  const std::size_t at = run_for(item);
  const bool is_last = at + 1 == run_count();
  Run& items = is_last ? last_ : earlier_->runs[at];
  const auto place = std::lower_bound(items.begin(), items.end(), item);
  FRESHET_CHECK(place != items.end() && *place == item);
  items.erase(place);
  if (!is_last) --earlier_->items;
  if (items.size() < items.capacity() / 4 || items.empty()) items.shrink_to_fit();
  if (!items.empty() || !earlier_) return;

  std::vector<Run>& runs = earlier_->runs;
  if (is_last) {
    last_ = std::move(runs.back());
    earlier_->items -= last_.size();
  }
  runs.erase(runs.begin() + static_cast<std::ptrdiff_t>(is_last ? at - 1 : at));
  if (runs.empty()) earlier_.reset();
}

}  // namespace freshet
