#include "connectors/files/held_order.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "connectors/formats/limits.h"

namespace freshet {

void HeldOrder::add(Row row, std::vector<Event> events, std::optional<double> paid) {
  if (!events.empty() && events[0].order != order_) close();
  if (!events.empty()) {
    order_ = events[0].order;
    paid_ = paid;
  }
  rows_.push_back({std::move(row), std::move(events)});
  if (order_.empty() || rows_.size() - ended_ >= kMaxEventsPerRecord) close();
}

void HeldOrder::close() {
  std::vector<Event*> lines;
  long double worth = 0;
  for (; ended_ < rows_.size(); ++ended_) {
    for (Event& event : rows_[ended_].events) {
      if (event.action == Action::kInteract) worth += lines.emplace_back(&event)->value;
    }
  }
  // More than the lines are worth was paid for something else, such as a row that was left out.
  const long double paid = std::max(std::exchange(paid_, std::nullopt).value_or(kMaxAmount), 0.0) * kMoneyUnit;
  if (paid >= worth) return;
  long double so_far = 0;
  for (Money given = 0; Event * line : lines) {
    so_far += line->value;
    given += line->value = std::llround(so_far / worth * paid) - given;
    if (line->value == 0) line->currency = {};
  }
}

bool HeldOrder::take(std::vector<Event>& events, Row& row) {
  if (ended_ == 0) return false;
  row = std::move(rows_.front().row);
  std::ranges::move(rows_.front().events, std::back_inserter(events));
  rows_.pop_front();
  --ended_;
  return true;
}

}  // namespace freshet
