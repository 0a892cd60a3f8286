#include "app/demo/featured_user.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace freshet {

void FeaturedUser::pass(Event event, std::deque<Event>& due) {
  ++activity_of(event.user);
  tail_.push_back(std::move(event));
  if (tail_.size() <= kTailEvents) return;
  due.push_back(std::move(tail_.front()));
  tail_.pop_front();
}

std::uint32_t& FeaturedUser::activity_of(const std::string& user) {
  return activity_[std::hash<std::string>()(user) % activity_.size()];
}

std::string FeaturedUser::best_of_tail() {
  std::map<std::string, std::set<std::string_view>> items_of;
  for (const Event& event : tail_) {
    if (event.action == Action::kInteract) items_of[event.user].insert(event.item);
  }
  const auto best = std::ranges::max_element(items_of, {}, [this](const auto& user) {
    return std::pair(std::min(user.second.size(), kChoices), -std::int64_t{activity_of(user.first)});
  });
  return best == items_of.end() ? "" : best->first;
}

std::string FeaturedUser::pick(std::deque<Event>& due) {
  std::string name = best_of_tail();
  const auto release_oldest = [&] { std::ranges::move(next_choice(), std::back_inserter(due)); };
  for (Event& event : std::exchange(tail_, {})) {
    if (event.action == Action::kInteract && event.user == name) {
      if (kept_.empty() || kept_.back().back().item != event.item) kept_.emplace_back();
      kept_.back().push_back(std::move(event));
      if (kept_.size() > kChoices) release_oldest();
      continue;
    }
    // Among events with the same time, their order decides what a delete covers. So do not let this event overtake
    // held-back choices of the same user or deleted item.
    const auto concerns = [&event](const std::vector<Event>& choice) {
      return event.action == Action::kDeleteItem ? choice.front().item == event.item
                                                 : choice.front().user == event.user;
    };
    while (std::ranges::any_of(kept_, concerns)) release_oldest();
    due.push_back(std::move(event));
  }
  return name;
}

std::vector<Event> FeaturedUser::next_choice() {
  if (kept_.empty()) return {};
  std::vector<Event> choice = std::move(kept_.front());
  kept_.pop_front();
  return choice;
}

}  // namespace freshet
