#include "tests/support/plain_orders.h"

#include <algorithm>

namespace freshet::testing {
namespace {

bool is_same_line(const Event& left, const Event& right) {
  if (left.action != right.action || left.order != right.order || left.line != right.line) return false;
  if (!left.line.empty()) return left.action == Action::kInteract || left.item == right.item;
  return left.action == Action::kInteract && !left.order.empty() && left.item == right.item &&
         left.quantity == right.quantity && left.value == right.value;
}

void take_back(const Event& returned, std::vector<PlainLine>& lines, bool order_is_known, bool has_window) {
  std::vector<PlainLine*> found;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    const Event& purchase = line->purchase;
    if (!returned.item.empty() && purchase.item != returned.item) continue;
    if (order_is_known) {
      if (purchase.order == returned.order) found.push_back(&*line);
    } else if (!returned.item.empty() && (returned.order.empty() || !has_window) && purchase.time < returned.time &&
               line->units_left > 0) {
      if (returned.quantity > 0 || found.empty() ||
          (!purchase.order.empty() && purchase.order == found[0]->purchase.order))
        found.push_back(&*line);
    }
  }
  const auto value = static_cast<double>(returned.value);
  if (returned.item.empty()) {
    double worth = 0;
    for (const PlainLine* line : found) worth += line->worth_left;
    for (PlainLine* line : found) {
      const bool is_whole = value == 0 || value >= worth;
      line->worth_left -= is_whole ? line->worth_left : value * line->worth_left / worth;
      if (is_whole) line->units_left = 0;
    }
    return;
  }
  double units = 0, all_shares = 0;
  std::vector<double> shares;
  for (PlainLine* line : found) {
    const double taken =
        returned.quantity > 0 ? std::min(line->units_left, returned.quantity - units) : line->units_left;
    line->units_left -= taken;
    units += taken;
    all_shares += shares.emplace_back(taken * static_cast<double>(line->purchase.value) / line->purchase.quantity);
  }
  const double money = value == 0 ? all_shares : returned.quantity > 0 ? value * units / returned.quantity : value;
  for (std::size_t at = 0; at < found.size() && all_shares > 0; ++at)
    found[at]->worth_left = std::max(0.0, found[at]->worth_left - money * shares[at] / all_shares);
}

// The login whose account owns the alias's event, erased or not.
const Event* claiming_login(const std::vector<Event>& events, const Event& anonymous, Time window) {
  const Event *last = nullptr, *next = nullptr;
  for (const Event& login : events) {
    if (login.alias.empty() || "alias:" + login.alias != anonymous.user) continue;
    if (login.time < anonymous.time && (window == 0 || *anonymous.time - *login.time <= window)) last = &login;
    if (login.time > anonymous.time && next == nullptr) next = &login;
  }
  std::map<std::string, const Event*> claimants;
  if (last != nullptr && *anonymous.time - *last->time <= kHour) claimants.emplace(last->user, last);
  if (next != nullptr && (*next->time - *anonymous.time <= kHour || last == nullptr || last->user == next->user))
    claimants.emplace(next->user, next);
  return claimants.size() == 1 ? claimants.begin()->second : nullptr;
}

bool is_erased_by(const Event& erasure, const std::vector<Event>& events, const Event& event, const Event* claim) {
  const Time until = *erasure.time + kHour;
  if (event.user == erasure.user || (claim != nullptr && claim->user == erasure.user))
    return event.time < until || (claim != nullptr && claim->time < until && claim->user == erasure.user);
  const bool is_reached = std::ranges::any_of(events, [&](const Event& login) {
    return login.user == erasure.user && "alias:" + login.alias == event.user && login.time < until &&
           *event.time <= std::max(until, *login.time + kHour);
  });
  return is_reached && (claim == nullptr || claim->time > erasure.time);
}

}  // namespace

std::vector<PlainLine> plain_lines(const std::vector<Event>& events, bool has_window) {
  std::vector<Event> stated;
  std::vector<Time> restated_at;
  for (const Event& event : events) {
    if (event.action != Action::kReturn && (event.action != Action::kInteract || event.type != "purchase")) continue;
    const auto old = std::ranges::find_if(stated, [&event](const Event& each) { return is_same_line(each, event); });
    if (old == stated.end()) {
      stated.push_back(event);
      restated_at.push_back(*event.time);
      continue;
    }
    const Time earliest = *old->time;
    if (!event.line.empty()) (*old = event).time = earliest;
    restated_at[old - stated.begin()] = *event.time;
  }
  const auto is_withdrawn = [&](const Event& line) {
    return std::ranges::any_of(events, [&](const Event& event) {
      return event.action == Action::kDeleteCell && !event.line.empty() && event.line == line.line &&
             event.order == line.order && event.time > restated_at[&line - stated.data()];
    });
  };
  std::vector<PlainLine> lines;
  for (const Event& line : stated) {
    if (line.action == Action::kInteract && !is_withdrawn(line))
      lines.push_back({line, line.quantity, static_cast<double>(line.value)});
  }
  for (const Event& returned : stated) {
    if (returned.action != Action::kReturn || is_withdrawn(returned)) continue;
    const bool order_is_known = std::ranges::any_of(stated, [&returned](const Event& line) {
      return line.action == Action::kInteract && !line.order.empty() && line.order == returned.order;
    });
    take_back(returned, lines, order_is_known, has_window);
  }
  return lines;
}

std::vector<Event> with_owners(const std::vector<Event>& events, Time window) {
  std::vector<Event> owned;
  for (const Event& event : events) {
    const Event* const claim = claiming_login(events, event, window);
    const bool is_erased = std::ranges::any_of(events, [&](const Event& erasure) {
      return erasure.action == Action::kDeleteUser && is_erased_by(erasure, events, event, claim);
    });
    if (!is_erased) owned.emplace_back(event).user = claim != nullptr ? claim->user : event.user;
  }
  return owned;
}

}  // namespace freshet::testing
