#include "tests/support/plain_model.h"

#include <algorithm>
#include <cmath>

#include "connectors/formats/list_json.h"
#include "engine/base/random.h"

namespace freshet::testing {
namespace {

using PlainVector = std::map<std::string, double>;

PlainNeighbor plain_score(const NeighborSettings& settings, const PlainVector& left, const PlainVector& right) {
  double n = 0, xy = 0, xx = 0, yy = 0, xs = 0, ys = 0, left_norm = 0, right_norm = 0, score = 0;
  for (const auto& [link, y] : right) right_norm += y * y;
  for (const auto& [link, x] : left) {
    left_norm += x * x;
    if (!right.contains(link)) continue;
    const double y = right.at(link);
    n += 1, xy += x * y, xx += x * x, yy += y * y, xs += x, ys += y;
  }
  switch (settings.similarity) {
    case Similarity::kCosine: score = xy / std::sqrt(left_norm * right_norm); break;
    case Similarity::kJaccard: score = n / (static_cast<double>(left.size() + right.size()) - n); break;
    case Similarity::kMsd: score = 1 / ((xx + yy - 2 * xy) / n + 1); break;
    case Similarity::kPearson: score = (n * xy - xs * ys) / std::sqrt((n * xx - xs * xs) * (n * yy - ys * ys)); break;
    default: score = xy / std::sqrt(xx * yy);
  }
  const bool counts = std::isfinite(score) && n >= static_cast<double>(settings.min_support);
  return {"", counts ? score * n / (n + settings.shrink) : 0, static_cast<std::uint32_t>(n)};
}

}  // namespace

PlainModel::PlainModel(const EngineSettings& settings, const std::vector<Event>& events) : settings_(settings) {
  using Order = std::pair<Time, std::size_t>;
  std::map<std::pair<std::string, std::string>, Order> deleted;
  std::map<Order, const Event*> in_order;
  Time newest = 0;
  for (const Event& event : events) {
    Order order(event.time.value_or(newest), in_order.size());
    for (const auto& key : {std::pair(event.user, event.item), std::pair(std::string(), event.item)}) {
      if (!event.time && event.action == Action::kInteract && deleted.contains(key))
        order.first = std::max(order.first, deleted[key].first);
    }
    if (event.action == Action::kInteract && settings.types.weight(event.type) > 0)
      newest = std::max(newest, std::min(order.first, event.arrived));
    in_order[order] = &event;
    if (event.action == Action::kInteract || event.action == Action::kDescribeItem) continue;
    Order& cut = deleted[{event.user, event.item}];
    const bool has_slack = event.action == Action::kDeleteUser && (event.time || newest != 0);
    cut = std::max(cut, Order(order.first + (has_slack ? kHour : 0), order.second));
  }
  for (const auto& [order, event] : in_order) {
    if (event->details && event->details->available) available_[event->item] = *event->details->available;
    if (event->action == Action::kDescribeItem) {
      withdrawn_.erase(event->item);
      if (settings.window == 0 || order.first >= newest - settings.window) described_.insert(event->item);
    }
    if (event->action == Action::kDeleteItem) {
      described_.erase(event->item);
      available_.erase(event->item);
      const auto describes_it = [item = event->item](const Event& other) {
        return other.action == Action::kDescribeItem && other.item == item;
      };
      if (std::ranges::any_of(events, describes_it)) withdrawn_.insert(event->item);
    }
    const double weight = settings.types.weight(event->type) / 100.0;
    if (event->action != Action::kInteract || weight == 0 ||
        (settings.window > 0 && order.first < newest - settings.window))
      continue;
    if (order < std::max({deleted[{event->user, event->item}], deleted[{event->user, ""}], deleted[{"", event->item}]}))
      continue;
    PlainCell& cell = cells[event->user][event->item];
    if (event->rating) cell = {*event->rating / 100.0, true};
    if (!cell.rated) cell.value = std::max(cell.value, weight);
    cell.time = order.first;
  }
  bound_strays();
}

void PlainModel::bound_strays() {
  std::vector<double*> ratings;
  for (auto& [user, items] : cells) {
    for (auto& [item, cell] : items) {
      if (cell.rated) ratings.push_back(&cell.value);
    }
  }
  if (const std::optional<RatingScale> scale = settings_.rating_scale) {
    for (double* rating : ratings) *rating = std::clamp(*rating, scale->lowest / 100.0, scale->highest / 100.0);
    return;
  }
  for (const double bound : {10, 100}) {
    const std::size_t beyond =
        std::ranges::count_if(ratings, [bound](double* rating) { return std::abs(*rating) > bound; });
    if (ratings.size() < 100 || 100 * beyond > ratings.size()) continue;
    for (double* rating : ratings) *rating = std::clamp(*rating, -bound, bound);
    return;
  }
}

bool PlainModel::is_kept_out(const std::string& item) const {
  return withdrawn_.contains(item) || (available_.contains(item) && !available_.at(item));
}

bool PlainModel::eligible(const std::string& item) const {
  if (is_kept_out(item)) return false;
  return std::ranges::any_of(cells, [&](const auto& user) { return user.second.contains(item); });
}

PlainLists PlainModel::neighbors(ListKind kind) const {
  const NeighborSettings& settings = settings_.neighbors;
  const bool of_items = kind == ListKind::kItemNeighbors;
  const bool takes_unrated = settings.similarity == Similarity::kCosine || settings.similarity == Similarity::kJaccard;
  std::map<std::string, std::map<std::pair<Time, std::string>, PlainCell>> links;
  for (const auto& [user, items] : cells) {
    for (const auto& [item, cell] : items) links[of_items ? user : item][{cell.time, of_items ? item : user}] = cell;
  }
  std::map<std::string, PlainVector> rows;
  for (auto& [link, by_age] : links) {
    while (settings.max_history > 0 && by_age.size() > settings.max_history) by_age.erase(by_age.begin());
    for (const auto& [age, cell] : by_age) {
      if (cell.rated || takes_unrated) rows[age.second][link] = cell.value;
    }
  }
  PlainLists lists;
  for (const auto& [other, right] : rows) {
    if (of_items && !eligible(other)) continue;
    for (const auto& [row, left] : rows) {
      PlainNeighbor neighbor = plain_score(settings, left, right);
      neighbor.id = other;
      if (row != other && neighbor.score > 0) lists[row].push_back(neighbor);
    }
  }
  for (auto& [row, list] : lists) {
    std::ranges::stable_sort(list, std::greater{},
                             [](const PlainNeighbor& each) { return std::pair(each.score, each.support); });
  }
  return lists;
}

std::string PlainModel::difference(ListKind kind, const PlainLists& lists) const {
  const PlainLists expected = neighbors(kind);
  for (const auto& [id, list] : lists) {
    if (!expected.contains(id)) return id + " should have no list";
  }
  for (const auto& [id, candidates] : expected) {
    if (!lists.contains(id) || lists.at(id).size() != std::min(settings_.neighbors.k, candidates.size()))
      return id + " has the wrong length";
    const std::vector<PlainNeighbor>& list = lists.at(id);
    for (std::size_t rank = 0; rank < list.size(); ++rank) {
      const auto truth = std::ranges::find(candidates, list[rank].id, &PlainNeighbor::id);
      const PlainNeighbor& best = candidates[rank];
      const bool right = truth != candidates.end() && truth->support == list[rank].support &&
                         std::abs(truth->score - list[rank].score) < 1e-6 && std::abs(truth->score - best.score) < 1e-6;
      if (!right) return id + " has " + list[rank].id + " in place " + std::to_string(rank + 1) + ", not " + best.id;
    }
  }
  return "";
}

std::vector<std::string> PlainModel::recommendation_faults(const PlainLists& recommendations,
                                                           const PlainLists& trending) const {
  std::set<std::string> listable = described_;
  for (const auto& [user, items] : cells) {
    for (const auto& [item, cell] : items) listable.insert(item);
  }
  std::erase_if(listable, [this](const std::string& item) { return is_kept_out(item); });
  std::vector<std::string> faults;
  const auto check = [&](const std::string& key, const PlainLists& lists, const std::string& id,
                         const std::map<std::string, PlainCell>& seen) {
    const auto may_list = [&](const std::string& item) { return listable.contains(item) && !seen.contains(item); };
    if (!lists.contains(id)) {
      if (std::ranges::any_of(listable, may_list)) faults.push_back("missing: " + key);
      return;
    }
    for (const PlainNeighbor& entry : lists.at(id)) {
      if (!may_list(entry.id)) faults.push_back(key + " holds " + entry.id);
    }
  };
  check("trending:all", trending, "all", {});
  for (const auto& [user, items] : cells) check("recommendations:" + user, recommendations, user, items);
  for (const auto& [user, list] : recommendations) {
    if (!cells.contains(user)) faults.push_back("left over: recommendations:" + user);
  }
  return faults;
}

void LastLists::publish(std::span<const List> published) {
  std::string json;
  for (const List& list : published) {
    encode_list(list, json);
    transcript += json + "\n";
    PlainLists& of_kind = list.kind == ListKind::kScenario ? scenarios[list.scenario] : lists[list.kind];
    of_kind.erase(list.id);
    if (list.is_tombstone()) continue;
    std::vector<PlainNeighbor>& entries = of_kind[list.id];
    for (const ListEntry& entry : list.entries) entries.push_back({std::string(entry.id), entry.score, entry.support});
  }
}

std::vector<Event> random_events(std::uint64_t seed, std::size_t count, std::size_t users, std::size_t items) {
  Random random{seed};
  std::vector<Event> events(count);
  for (std::size_t at = 0; at < count; ++at) {
    Event& event = events[at];
    event.user = "u" + std::to_string(random.below(users));
    event.item = "i" + std::to_string(random.below(random.below(items) + 1));
    event.time = 20'000 * kDay + static_cast<Time>((at + random.below(count / 4 + 1)) / 4) * 10 * kMinute;
    const std::uint32_t roll = random.below(200);
    if (roll < 100) {
      event.rating = 50 * (static_cast<Hundredths>(random.below(12)) - 1);
    } else if (roll < 175) {
      event.type = std::array{"", "view", "cart", "purchase"}[roll % 4];
    } else if (roll < 192) {
      event.action = Action::kDeleteCell;
    } else if (roll < 194) {
      event.action = Action::kDeleteUser;
      event.item.clear();
    } else {
      event.action = roll < 196 ? Action::kDeleteItem : Action::kDescribeItem;
      event.user.clear();
      if (roll >= 196)
        event.details = std::make_shared<ItemDetails>(
            ItemDetails{.tags = std::vector{std::to_string(at % 3)},
                        .available = roll % 2 == 0,
                        .embedding = {{1, static_cast<float>(at % 5) - 2, static_cast<float>(at % 3)}}});
    }
  }
  return events;
}

}  // namespace freshet::testing
