#include "app/demo/generated_log.h"

namespace freshet {

GeneratedLog::GeneratedLog(Time now) : generator_({.events = kPastEvents + kLiveEvents, .users = 4000, .items = 1200}) {
  Batch batch;
  generator_.read(batch, kPastEvents);
  const Time shift = now - batch.events.back().time.value_or(0);
  for (Event& event : batch.events) {
    event.time = event.time.value_or(0) + shift;
    past_.push_back(std::move(event));
  }
}

void GeneratedLog::read(Batch& batch, std::size_t max_records) {
  batch.events.clear();
  for (; batch.events.size() < max_records && !past_.empty(); past_.pop_front())
    batch.events.push_back(std::move(past_.front()));
  batch.records = batch.events.size();
}

std::optional<Event> GeneratedLog::next_live(Time now) {
  Batch batch;
  generator_.read(batch, 1);
  if (batch.events.empty()) return std::nullopt;
  batch.events.front().time = now;
  return std::move(batch.events.front());
}

}  // namespace freshet
