#include "app/evaluation/timeline.h"

#include <algorithm>

#include "engine/base/errors.h"

namespace freshet::evaluation {
namespace {

using Place = std::pair<Time, std::uint64_t>;

Place place_of(const LoggedEvent& logged) { return {logged.order, logged.arrival}; }

// Estimates the memory for the event, and for the questions and results that come from it.
std::size_t bytes_to_evaluate(const Event& event) {
  std::size_t bytes = 640 + 2 * (event.user.size() + event.item.size()) + event.alias.size() + event.order.size();
  // The impressions of one list share a context, so count it only for the first.
  if (event.context && event.position <= 1) bytes += memory_of(*event.context);
  if (!event.details) return bytes;
  const auto add_texts = [&bytes](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) bytes += sizeof(std::string) + text.size();
  };
  if (event.details->title) bytes += event.details->title->size();
  if (event.details->tags) add_texts(*event.details->tags);
  for (const auto& [name, value] : event.details->attributes) {
    bytes += 128 + name.size();
    if (value) add_texts(value->texts);
  }
  return bytes;
}

}  // namespace

Timeline read_timeline(Source& source, std::vector<Event> catalogue, const TimelineLimits& limits,
                       const std::function<void()>& on_record) {
  Timeline timeline{.catalogue = std::move(catalogue)};
  // A heap with the oldest event on top, until it is sorted at the end.
  std::deque<LoggedEvent>& heap = timeline.events;
  std::deque<LoggedEvent> descriptions;
  std::optional<Place> newest_left_out;
  std::size_t bytes = 0;
  for (const Event& item : timeline.catalogue) bytes += bytes_to_evaluate(item);
  const auto leave_out_oldest = [&] {
    if (heap.empty())
      throw FatalError("the descriptions of items and users alone do not fit in memory; raise the `memory` setting");
    timeline.cut_by_memory = heap.size() <= limits.events;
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
      if (event.action == Action::kImpression && !limits.keeps_impressions && event.scenario != limits.shown_in) {
        if (event.alias.empty()) continue;
        event = {.action = Action::kIdentify, .user = event.user, .time = event.time, .alias = event.alias};
      }
      const Time order = event.time.value_or(newest);
      newest = std::max(newest, order);
      LoggedEvent logged{std::move(event), order, record, arrival++};
      const bool describes =
          logged.event.action == Action::kDescribeItem || logged.event.action == Action::kDescribeUser;
      if (!describes && newest_left_out > place_of(logged)) {
        ++timeline.left_out;
        continue;
      }
      bytes += bytes_to_evaluate(logged.event);
      (describes ? descriptions : heap).push_back(std::move(logged));
      if (!describes) std::ranges::push_heap(heap, std::greater(), place_of);
      while (heap.size() > limits.events || bytes > limits.bytes) leave_out_oldest();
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
