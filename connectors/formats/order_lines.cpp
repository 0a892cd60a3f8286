#include "connectors/formats/order_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "connectors/formats/limits.h"

namespace freshet {
namespace {

float units_of(const Event& line) { return line.quantity > 0 ? line.quantity : 1; }

double worth_of(const OrderLines::Line& line, const std::vector<Event>& events) {
  return std::min(line.price.value_or(0) * units_of(events[line.event]), kMaxAmount);
}

// By the lines' prices if all have one, and else evenly. The parts add up exactly.
void split_value(const std::vector<const OrderLines::Line*>& lines, std::vector<Event>& events) {
  const Money total = events[lines[0]->event].value, count = std::ssize(lines);
  long double all = 0, so_far = 0;
  for (const OrderLines::Line* line : lines) all += worth_of(*line, events);
  if (all == 0 || std::ranges::any_of(lines, [](const OrderLines::Line* line) { return !line->price; })) {
    for (Money at = 0; const OrderLines::Line* line : lines)
      events[line->event].value = total / count + (at++ < total % count ? 1 : 0);
    return;
  }
  for (Money given = 0; const OrderLines::Line* line : lines) {
    so_far += worth_of(*line, events);
    given += events[line->event].value = std::llround(so_far / all * total) - given;
  }
}

void add_to_line(Event& line, const Event& earlier) {
  // A return without a quantity takes all units, and one without a value the units' share.
  const bool is_return = line.action == Action::kReturn;
  const bool takes_all = is_return && (line.quantity == 0 || earlier.quantity == 0);
  const bool takes_share = is_return && (line.value == 0 || earlier.value == 0);
  line.quantity = takes_all ? 0 : std::min(units_of(line) + units_of(earlier), static_cast<float>(kMaxAmount));
  line.value = takes_share ? 0 : std::min(line.value + earlier.value, kMostMoney);
  line.time = std::max(line.time.value_or(kNever), earlier.time.value_or(kNever));
  if (line.time == kNever) line.time.reset();
}

}  // namespace

std::string joined_line(std::string_view first, std::string_view second) {
  std::string line = first.empty() ? std::string(second) : fmt::format("{}/{}", first, second);
  if (line.size() <= kMaxIdBytes) return line;
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> crc;
  crc.process_bytes(line.data(), line.size());
  return fmt::format("{:016x}", crc.checksum());
}

void OrderLines::settle(std::vector<Event>& events) const {
  if (lines_.size() < 2) return;
  split_shared_values(events);
  join_equal_lines(events);
}

void OrderLines::split_shared_values(std::vector<Event>& events) const {
  std::set<std::optional<std::uint32_t>> itemized;
  std::set<std::optional<std::uint32_t>> paid_for;
  for (const Line& line : lines_) {
    if (line.has_own_value) itemized.insert(line.array);
    if (events[line.event].action == Action::kInteract) paid_for.insert(line.shared_value);
  }
  std::map<std::uint32_t, std::vector<const Line*>> sharers;
  for (const Line& line : lines_) {
    Event& event = events[line.event];
    if (!line.shared_value || event.value == 0) continue;
    // The order's value is no gift's, beside lines that have their own, and no coupon's, beside what was bought.
    if ((line.array && itemized.contains(line.array)) ||
        (event.action == Action::kReturn && paid_for.contains(line.shared_value))) {
      event.value = std::llround(worth_of(line, events) * kMoneyUnit);
    } else {
      sharers[*line.shared_value].push_back(&line);
    }
  }
  for (const auto& group : sharers) split_value(group.second, events);
  for (const Line& line : lines_) {
    if (events[line.event].value == 0) events[line.event].currency = {};
  }
}

// Such as two sizes of one product, of which the engine would take the later for a duplicate of the earlier.
void OrderLines::join_equal_lines(std::vector<Event>& events) const {
  using Identity = std::tuple<std::uint32_t, Action, std::string, std::string, std::string, std::string, Currency>;
  std::map<Identity, Event*> latest;
  bool has_joined = false;
  for (const Line& line : lines_) {
    Event& event = events[line.event];
    const bool is_cancellation = event.item.empty() && event.value == 0;
    if (!line.array && !is_cancellation) continue;
    const std::uint32_t array = is_cancellation ? UINT32_MAX : line.array.value_or(0);
    Event* earlier = std::exchange(
        latest[{array, event.action, event.user, event.order, event.item, event.line, event.currency}], &event);
    if (earlier == nullptr) continue;
    add_to_line(event, *earlier);
    earlier->user.clear();
    has_joined = true;
  }
  if (!has_joined) return;
  const auto is_joined = [](const Event& event) { return is_order_line(event) && event.user.empty(); };
  events.erase(std::remove_if(events.begin() + static_cast<std::ptrdiff_t>(lines_[0].event), events.end(), is_joined),
               events.end());
}

}  // namespace freshet
