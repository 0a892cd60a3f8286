#include "app/api/answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <set>

#include "app/progress.h"
#include "connectors/formats/json_text.h"
#include "connectors/formats/list_json.h"

namespace freshet {
namespace {

constexpr std::size_t kViewLength = 10;

List trending_now(const Reader& reader, const ListFilter& filter) {
  return reader.list({ListKind::kTrending, std::string(kTrendingId)}, filter);
}

bool has_history(const Reader& reader, const std::string& user) { return !reader.history(user, 1).empty(); }

void note_items_of(const List& list, std::set<std::string>& items) {
  for (const ListEntry& entry : list.entries) {
    items.emplace(entry.id);
    items.insert(entry.because.begin(), entry.because.end());
  }
}

boost::json::value list_in_view(const List& list) { return boost::json::parse(encode_answer(list)); }

boost::json::array item_descriptions(const Reader& reader, const std::set<std::string>& items) {
  boost::json::array descriptions;
  for (const std::string& id : items) {
    const std::optional<ItemInfo> info = reader.item(id);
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

std::string answer_recommendations(const Reader& reader, const std::string& user, const ListFilter& filter) {
  if (!has_history(reader, user)) return encode_answer(trending_now(reader, filter), "unknown_user");
  return encode_answer(reader.list({ListKind::kRecommendations, user}, filter));
}

std::string answer_request(const Reader& reader, const Request& request) {
  const Answer answer = reader.recommend(request);
  return encode_answer(answer.list, answer.fallback);
}

std::string answer_trending(const Reader& reader, const ListFilter& filter) {
  return encode_answer(trending_now(reader, filter));
}

std::string answer_item_neighbors(const Reader& reader, const std::string& item, const ListFilter& filter) {
  if (!reader.item(item)) throw HttpRefusal(404, "this item has no live event and no description");
  return encode_answer(reader.list({ListKind::kItemNeighbors, item}, filter));
}

std::string answer_user_neighbors(const Reader& reader, const std::string& user, const ListFilter& filter) {
  if (!filter.tag.empty()) throw HttpRefusal(400, "users have no tags; leave out tag");
  if (!reads_user_neighbors(reader.settings()) && reader.cell_count() > kMostCellsForUnkeptPeers) {
    throw HttpRefusal(409, fmt::format("user neighbours are off, and with over {} cells, finding them on request would "
                                       "hold up the stream. Add user_neighbors to publish.kinds",
                                       with_commas(kMostCellsForUnkeptPeers)));
  }
  if (!has_history(reader, user)) throw HttpRefusal(404, "this user has no live event");
  return encode_answer(reader.list({ListKind::kUserNeighbors, user}, filter));
}

std::string answer_prediction(const Reader& reader, const UserItem& pair) {
  return encode_prediction(pair, reader.predict({&pair, 1}).front(), false);
}

std::string answer_user_view(const Reader& reader, const std::string& user) {
  std::set<std::string> items;
  boost::json::array history;
  for (const HistoryEntry& entry : reader.history(user, kViewLength)) {
    items.insert(entry.item);
    history.push_back(
        {{"id", entry.item}, {"type", entry.type}, {"value", entry.value}, {"time", entry.time / kMillisecond}});
  }
  const List own = reader.list({ListKind::kRecommendations, user}, {.k = kViewLength});
  const List trending = trending_now(reader, {.k = kViewLength});
  note_items_of(own, items);
  note_items_of(trending, items);
  return json_text(boost::json::object{{"history", history},
                                       {"recommendations", list_in_view(own)},
                                       {"trending", list_in_view(trending)},
                                       {"items", item_descriptions(reader, items)}});
}

std::string answer_item_view(const Reader& reader, const std::string& item) {
  std::set<std::string> items = {item};
  const List neighbors = reader.list({ListKind::kItemNeighbors, item}, {.k = kViewLength});
  const List trending = trending_now(reader, {.k = kViewLength});
  note_items_of(neighbors, items);
  note_items_of(trending, items);
  return json_text(boost::json::object{{"neighbors", list_in_view(neighbors)},
                                       {"trending", list_in_view(trending)},
                                       {"items", item_descriptions(reader, items)}});
}

}  // namespace freshet
