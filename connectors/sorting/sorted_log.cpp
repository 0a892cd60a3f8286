#include "connectors/sorting/sorted_log.h"

#include <algorithm>

#include "connectors/formats/limits.h"
#include "connectors/sorting/packed_events.h"

namespace freshet {
namespace {

Time time_to_sort_by(const Event& event, Time newest) {
  const Time time = event.time.value_or(newest);
  // An erasure also covers events from a clock that ran fast. It stays behind those, as it came after them live.
  const bool is_overtaken_erasure = event.action == Action::kDeleteUser && time < newest;
  return is_overtaken_erasure ? std::min(newest, time + kMaxTimeAhead) : time;
}

}  // namespace

SortedLog::SortedLog(Source& source, std::size_t memory_bytes, std::filesystem::path folder, const Watch& watch)
    : sort_(memory_bytes, std::move(folder)) {
  Time newest = kNever;
  std::string packed;
  Batch record;
  for (source.read(record, 1); record.records > 0; source.read(record, 1)) {
    Time time = record.events.empty() ? newest : kNever;
    for (const Event& event : record.events) time = std::max(time, time_to_sort_by(event, newest));
    newest = std::max(newest, time);
    packed.clear();
    pack_events(record.events, packed);
    sort_.add(time, packed);
    unread_interactions_ += record.interactions();
    if (!watch(record)) break;
  }
}

void SortedLog::read(Batch& batch, std::size_t max_records) {
  batch.events.clear();
  batch.records = 0;
  for (BatchLimit limit(max_records); limit.has_room(batch); ++batch.records) {
    const std::optional<std::string_view> packed = sort_.next();
    if (!packed) break;
    unpack_events(*packed, batch.events);
  }
  unread_interactions_ -= batch.interactions();
  batch.interactions_to_come = unread_interactions_;
}

}  // namespace freshet
