#include "app/evaluation/timeline.h"

#include <algorithm>

#include "engine/base/errors.h"

namespace freshet::evaluation {
namespace {

using Place = std::pair<Time, std::uint64_t>;

Place place_of(const LoggedEvent& logged) { return {logged.order, logged.arrival}; }

// The event, and what the evaluation and its results hold for it.
std::size_t bytes_to_evaluate(const Event& event) { return 448 + 2 * (event.user.size() + event.item.size()); }

// Titles and tags sway no list.
void keep_only_availability(Event& event) {
  if (event.details) event.details = std::make_shared<ItemDetails>(ItemDetails{.available = event.details->available});
}

}  // namespace

Timeline read_timeline(Source& source, std::size_t most_events, std::size_t most_bytes,
                       const std::function<void()>& on_record) {
  Timeline timeline;
  std::deque<LoggedEvent>& heap = timeline.events;  // With the oldest on top, until the end.
  std::deque<LoggedEvent> descriptions;
  std::optional<Place> newest_left_out;
  std::size_t bytes = 0;
  const auto leave_out_oldest = [&] {
    if (heap.empty()) throw FatalError("the log's item events alone do not fit in memory; raise the `memory` setting");
    timeline.cut_by_memory = heap.size() <= most_events;
    std::ranges::pop_heap(heap, std::greater(), place_of);
    newest_left_out = place_of(heap.back());
    bytes -= bytes_to_evaluate(heap.back().event);
    heap.pop_back();
    ++timeline.left_out;
  };

  Time newest = kNever;
  std::uint64_t record = 0, arrival = 0;
  Batch batch;
  for (source.read(batch, 1); batch.records > 0; source.read(batch, 1), ++record) {
    for (Event& event : batch.events) {
      const Time order = event.time.value_or(newest);
      newest = std::max(newest, order);
      LoggedEvent logged{std::move(event), order, record, arrival++};
      const bool describes = logged.event.action == Action::kDescribeItem;
      if (!describes && newest_left_out > place_of(logged)) {
        ++timeline.left_out;
        continue;
      }
      bytes += bytes_to_evaluate(logged.event);
      keep_only_availability(logged.event);
      (describes ? descriptions : heap).push_back(std::move(logged));
      if (!describes) std::ranges::push_heap(heap, std::greater(), place_of);
      while (heap.size() > most_events || bytes > most_bytes) leave_out_oldest();
    }
    if (on_record) on_record();
  }
  for (; !descriptions.empty(); descriptions.pop_back()) heap.push_back(std::move(descriptions.back()));
  std::ranges::sort(heap, {}, place_of);
  return timeline;
}

bool simultaneous(const LoggedEvent& first, const LoggedEvent& second) {
  // In a log that has times, a row without one shares the newest so far.
  return first.order == second.order && (first.order != kNever || first.record == second.record);
}

}  // namespace freshet::evaluation
