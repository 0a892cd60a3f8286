#include "engine/ranking/likely_users.h"

#include <set>

#include "engine/base/interruption.h"

namespace freshet {
namespace {

// A sample of this many users is enough to estimate an item's cosines, or the mean age of a cell.
constexpr std::size_t kSampledUsers = 3000;
// Every cell counts for at least this much, so that an item without users goes to the most active users.
constexpr float kLeastCosine = 0.001F;
// A cell's weight falls to a quarter at this fraction of the mean age of all cells, which suits a log of any rate.
constexpr double kShareOfMeanAge = 0.2;

double age_of(const Cells& cells, const Cell& cell) {
  return std::max(0.0, static_cast<double>(cells.clock().present()) - static_cast<double>(cell.time));
}

double mean_age_of_cells(const Cells& cells) {
  double ages = kSecond, count = 1;
  User scratch;
  const UserId step = cells.user_count() / kSampledUsers + 1;
  for (std::uint64_t user = 0; user < cells.user_count(); user += step) {
    const std::span<const Cell> recent = cells.peek_user(static_cast<UserId>(user), scratch).history.recent();
    for (const Cell& cell : recent) ages += age_of(cells, cell);
    count += static_cast<double>(recent.size());
    Interruption::poll_or_yield(1 + recent.size());
  }
  return ages / count;
}

// Adds the item's cosine with every other item, based on the users that they share.
void add_cosines_with(const Cells& cells, ItemId item, std::vector<float>& cosines) {
  CellScratch scratch;
  const std::span<const UserId> column = cells.users_of(item, scratch);
  std::vector<UserId> users(column.begin(), column.end());
  std::ranges::sort(users);
  const std::size_t step = users.size() / kSampledUsers + 1;
  const float per_user = static_cast<float>(step) / std::sqrt(static_cast<float>(users.size()));
  for (std::size_t at = 0; at < users.size(); at += step) {
    const std::span<const Cell> recent = cells.peek_user(users[at], scratch.user).history.recent();
    const auto own = std::ranges::find(recent, item, &Cell::id);
    for (const Cell& cell : own == recent.end() || cells.shows_interest(*own) ? recent : recent.first(0)) {
      if (cell.id < cosines.size() && cells.shows_interest(cell))
        cosines[cell.id] += per_user / std::sqrt(static_cast<float>(cells.catalog().totals(cell.id).cells));
    }
    Interruption::poll_or_yield(1 + recent.size());
  }
}

bool is_likelier(const LikelyUser& left, const LikelyUser& right) {
  return left.score != right.score ? left.score > right.score : left.name < right.name;
}

}  // namespace

std::vector<LikelyUser> find_likely_users(const Cells& cells, std::span<const ItemId> items,
                                          std::span<const std::string> excluded, std::size_t count) {
  std::vector<float> cosines(cells.catalog().size());
  for (const ItemId item : items) add_cosines_with(cells, item, cosines);
  const double per_age = 1 / (kShareOfMeanAge * mean_age_of_cells(cells));
  const std::set<std::string_view> left_out(excluded.begin(), excluded.end());
  std::vector<LikelyUser> best;  // A heap, with the least likely on top.
  User scratch;
  for (UserId number = cells.user_ids().next(0); number != kNoId; number = cells.user_ids().next(number + 1)) {
    const User& user = cells.peek_user(number, scratch);
    const std::size_t work = 1 + user.history.recent().size() * items.size();
    float score = 0;
    for (const Cell& cell : user.history.recent()) {
      const auto decay = static_cast<float>(1 + per_age * age_of(cells, cell));
      if (cells.shows_interest(cell))
        score += (kLeastCosine + (cell.id < cosines.size() ? cosines[cell.id] : 0)) / (decay * decay);
    }
    const auto is_held = [&](ItemId item) { return user.history.cell(item, cells.rules()).has_value(); };
    if (score > 0 && (best.size() < count || score >= best.front().score) && !left_out.contains(user.name) &&
        std::ranges::none_of(items, is_held)) {
      best.push_back({user.name, score});
      std::ranges::push_heap(best, is_likelier);
      if (best.size() > count) {
        std::ranges::pop_heap(best, is_likelier);
        best.pop_back();
      }
    }
    Interruption::poll_or_yield(work);
  }
  std::ranges::sort_heap(best, is_likelier);
  return best;
}

}  // namespace freshet
