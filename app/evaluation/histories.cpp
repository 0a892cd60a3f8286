#include "app/evaluation/histories.h"

#include <algorithm>
#include <utility>

namespace freshet::evaluation {

Histories::Step Histories::advance() {
  const std::size_t at = position_++;
  const Event& event = evaluation_.timeline.events[at].event;
  Step step{evaluation_.users.find(event.user), evaluation_.items.find(event.item)};
  if (event.action == Action::kDeleteItem && step.item != kNoId) item_erased_[step.item] = at;
  if (step.user == kNoId) return step;
  if (!event.alias.empty()) step.alias = evaluation_.users.find(std::string(kAliasPrefix) + event.alias);
  if (step.alias != kNoId) hand_over(step.alias, step.user);
  if (event.action == Action::kDeleteUser) cells_[step.user] = {};
  if (event.action == Action::kDeleteCell) cells_[step.user].erase(evaluation_.products.of(step.item));
  if (event.action == Action::kReturn) take_back_purchase(step.user, step.item);
  if (evaluation_.makes_cell(event)) interact(at, step);
  return step;
}

void Histories::interact(std::size_t at, Step& step) {
  const LoggedEvent& now = evaluation_.timeline.events[at];
  const bool shows_interest = now.event.type != EventTypes::kDislike;
  Cell& cell = cells_[step.user][evaluation_.products.of(step.item)];
  step.makes_cell = true;
  if (is_live(cell)) {
    const LoggedEvent& last = evaluation_.timeline.events[cell.last];
    const bool at_once = simultaneous(last, now), same_type = last.event.type == now.event.type;
    const bool goes_further = !same_type && last.order >= earlier_by(kPause, now.order);
    step.is_duplicate = at_once && same_type;
    step.is_repeat = shows_interest && !at_once && !goes_further;
  } else {
    cell = {};
    step.is_new = shows_interest;
  }
  if (cell.purchases > 0) step.bought_at = cell.bought_at;
  cell.last = at;
  cell.item = step.item;
  if (step.is_duplicate) return;
  ++cell.events;
  if (step.is_new || step.is_repeat) ++cell.choices;
  if (!is_purchase(now.event)) return;
  ++cell.purchases;
  cell.bought_at = at;
}

void Histories::take_back_purchase(Id user, Id item) {
  const auto found = cells_[user].find(evaluation_.products.of(item));
  if (found == cells_[user].end() || found->second.purchases == 0) return;
  --found->second.purchases;
  --found->second.events;
}

void Histories::hand_over(Id alias, Id user) {
  for (const auto& [product, given] : std::exchange(cells_[alias], {})) {
    if (!is_live(given)) continue;
    Cell& own = cells_[user][product];
    if (!is_live(own)) own = {};
    own = {std::max(own.last, given.last),  std::max(own.bought_at, given.bought_at),
           own.events + given.events,       own.choices + given.choices,
           own.purchases + given.purchases, own.events > 0 && own.last > given.last ? own.item : given.item};
  }
}

bool Histories::has(Id user, Id item) const {
  const auto found = cells_[user].find(evaluation_.products.of(item));
  return found != cells_[user].end() && is_live(found->second);
}

std::vector<Id> Histories::favourites(Id user, bool by_purchases, std::size_t most) const {
  std::vector<std::tuple<std::uint32_t, std::size_t, Id>> all;
  for (const auto& [product, cell] : cells_[user]) {
    const std::uint32_t count = by_purchases ? cell.purchases : cell.choices;
    if (count > 0 && is_live(cell)) all.emplace_back(count, by_purchases ? cell.bought_at : cell.last, cell.item);
  }
  std::vector<Id> items(std::min(most, all.size()));
  std::ranges::partial_sort(all, all.begin() + items.size(), std::greater());
  for (std::size_t at = 0; at < items.size(); ++at) items[at] = std::get<2>(all[at]);
  return items;
}

}  // namespace freshet::evaluation
