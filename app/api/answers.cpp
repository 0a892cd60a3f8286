#include "app/api/answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <set>

#include "app/progress.h"
#include "connectors/formats/json_text.h"
#include "connectors/formats/list_json.h"
#include "engine/manifest.h"

namespace freshet {
namespace {

constexpr std::size_t kViewLength = 10;

List trending_now(Engine& engine, const ListFilter& filter) {
  return engine.list({ListKind::kTrending, std::string(kTrendingId)}, filter);
}

bool has_history(Engine& engine, const std::string& user) { return !engine.history(user, 1).empty(); }

void note_items_of(const List& list, std::set<std::string>& items) {
  for (const ListEntry& entry : list.entries) {
    items.emplace(entry.id);
    items.insert(entry.because.begin(), entry.because.end());
  }
}

boost::json::value list_in_view(const List& list) { return boost::json::parse(encode_answer(list)); }

boost::json::array item_descriptions(const Engine& engine, const std::set<std::string>& items) {
  boost::json::array descriptions;
  for (const std::string& id : items) {
    const std::optional<ItemInfo> info = engine.item(id);
    if (!info) continue;
    descriptions.push_back({{"id", id},
                            {"title", info->title},
                            {"tags", boost::json::array(info->tags.begin(), info->tags.end())},
                            {"available", info->available},
                            {"users", info->users}});
  }
  return descriptions;
}

}  // namespace

std::string answer_recommendations(Engine& engine, const std::string& user, const ListFilter& filter) {
  if (!has_history(engine, user)) return encode_answer(trending_now(engine, filter), "unknown_user");
  return encode_answer(engine.list({ListKind::kRecommendations, user}, filter));
}

std::string answer_basket(Engine& engine, const BasketQuestion& question) {
  const auto has_users = [&](const std::string& item) {
    const std::optional<ItemInfo> info = engine.item(item);
    return info && info->users > 0;
  };
  if (std::ranges::none_of(question.items, has_users))
    return encode_answer(trending_now(engine, question.filter), "unknown_items");
  return encode_answer(engine.recommend_for_basket(question.items, question.filter));
}

std::string answer_trending(Engine& engine, const ListFilter& filter) {
  return encode_answer(trending_now(engine, filter));
}

std::string answer_item_neighbors(Engine& engine, const std::string& item, const ListFilter& filter) {
  if (!engine.item(item)) throw HttpRefusal(404, "no event has named this item");
  return encode_answer(engine.list({ListKind::kItemNeighbors, item}, filter));
}

std::string answer_user_neighbors(Engine& engine, const std::string& user, const ListFilter& filter) {
  if (!filter.tag.empty()) throw HttpRefusal(400, "users have no tags; leave out tag");
  if (!reads_user_neighbors(engine.settings()) && engine.stats().cells > kMostCellsForUnkeptPeers) {
    throw HttpRefusal(409, fmt::format("user neighbours are off, and with over {} cells, finding them on request would "
                                       "hold up the stream. Add user_neighbors to publish.kinds",
                                       with_commas(kMostCellsForUnkeptPeers)));
  }
  if (!has_history(engine, user)) throw HttpRefusal(404, "this user has no live event");
  return encode_answer(engine.list({ListKind::kUserNeighbors, user}, filter));
}

std::string answer_prediction(Engine& engine, const UserItem& pair) {
  return encode_prediction(pair, engine.predict({&pair, 1}).front(), false);
}

std::string answer_user_view(Engine& engine, const std::string& user) {
  std::set<std::string> items;
  boost::json::array history;
  for (const HistoryEntry& entry : engine.history(user, kViewLength)) {
    items.insert(entry.item);
    history.push_back(
        {{"id", entry.item}, {"type", entry.type}, {"value", entry.value}, {"time", entry.time / kMillisecond}});
  }
  const List own = engine.list({ListKind::kRecommendations, user}, {.k = kViewLength});
  const List trending = trending_now(engine, {.k = kViewLength});
  note_items_of(own, items);
  note_items_of(trending, items);
  return json_text(boost::json::object{{"history", history},
                                       {"recommendations", list_in_view(own)},
                                       {"trending", list_in_view(trending)},
                                       {"items", item_descriptions(engine, items)}});
}

std::string answer_item_view(Engine& engine, const std::string& item) {
  std::set<std::string> items = {item};
  const List neighbors = engine.list({ListKind::kItemNeighbors, item}, {.k = kViewLength});
  const List trending = trending_now(engine, {.k = kViewLength});
  note_items_of(neighbors, items);
  note_items_of(trending, items);
  return json_text(boost::json::object{{"neighbors", list_in_view(neighbors)},
                                       {"trending", list_in_view(trending)},
                                       {"items", item_descriptions(engine, items)}});
}

}  // namespace freshet
