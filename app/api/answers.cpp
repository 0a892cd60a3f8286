#include "app/api/answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/progress.h"
#include "connectors/formats/list_json.h"

namespace freshet {
namespace {

constexpr std::size_t kViewLength = 10;

// As in the output topic, but an empty list is an empty array: here it is an answer, not a tombstone.
std::string list_answer(const List& list, std::string_view fallback = "") {
  std::string json;
  encode_list(list, json);
  if (list.is_tombstone()) json.replace(json.rfind("null"), 4, "[]");
  if (!fallback.empty()) json.insert(json.size() - 1, fmt::format(R"(,"fallback":"{}")", fallback));
  return json;
}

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

std::string item_descriptions(const Reader& reader, const std::set<std::string>& items) {
  std::vector<std::string> descriptions;
  for (const std::string& id : items) {
    const std::optional<ItemInfo> info = reader.item(id);
    if (!info) continue;
    descriptions.push_back(fmt::format(R"({{"id":{},"title":{},"tags":{},"available":{},"users":{}}})", json_string(id),
                                       json_string(info->title), json_strings(info->tags), info->available,
                                       info->users));
  }
  return fmt::format("[{}]", fmt::join(descriptions, ","));
}

}  // namespace

std::string answer_recommendations(const Reader& reader, const std::string& user, const ListFilter& filter) {
  if (!has_history(reader, user)) return list_answer(trending_now(reader, filter), "unknown_user");
  return list_answer(reader.list({ListKind::kRecommendations, user}, filter));
}

std::string answer_basket(const Reader& reader, const BasketQuestion& question) {
  const auto has_users = [&](const std::string& item) {
    const std::optional<ItemInfo> info = reader.item(item);
    return info && info->users > 0;
  };
  if (std::ranges::none_of(question.items, has_users))
    return list_answer(trending_now(reader, question.filter), "unknown_items");
  return list_answer(reader.recommend_for_basket(question.items, question.filter));
}

std::string answer_trending(const Reader& reader, const ListFilter& filter) {
  return list_answer(trending_now(reader, filter));
}

std::string answer_item_neighbors(const Reader& reader, const std::string& item, const ListFilter& filter) {
  if (!reader.item(item)) throw HttpRefusal(404, "no event has named this item");
  return list_answer(reader.list({ListKind::kItemNeighbors, item}, filter));
}

std::string answer_user_neighbors(const Reader& reader, const std::string& user, const ListFilter& filter) {
  if (!filter.tag.empty()) throw HttpRefusal(400, "users have no tags; leave out tag");
  if (!reads_user_neighbors(reader.settings()) && reader.cell_count() > kMostCellsForUnkeptPeers) {
    throw HttpRefusal(409, fmt::format("user neighbours are off, and with over {} cells, finding them on request would "
                                       "hold up the stream. Add user_neighbors to publish.kinds",
                                       with_commas(kMostCellsForUnkeptPeers)));
  }
  if (!has_history(reader, user)) throw HttpRefusal(404, "this user has no live event");
  return list_answer(reader.list({ListKind::kUserNeighbors, user}, filter));
}

std::string answer_prediction(const Reader& reader, const UserItem& pair) {
  return encode_prediction(pair, reader.predict({&pair, 1}).front(), false);
}

std::string answer_user_view(const Reader& reader, const std::string& user) {
  std::set<std::string> items;
  std::vector<std::string> history;
  for (const HistoryEntry& entry : reader.history(user, kViewLength)) {
    items.insert(entry.item);
    history.push_back(fmt::format(R"({{"id":{},"type":{},"value":{},"time":{}}})", json_string(entry.item),
                                  json_string(entry.type), entry.value, entry.time / kMillisecond));
  }
  const List own = reader.list({ListKind::kRecommendations, user}, {.k = kViewLength});
  const List trending = trending_now(reader, {.k = kViewLength});
  note_items_of(own, items);
  note_items_of(trending, items);
  return fmt::format(R"({{"history":[{}],"recommendations":{},"trending":{},"items":{}}})", fmt::join(history, ","),
                     list_answer(own), list_answer(trending), item_descriptions(reader, items));
}

std::string answer_item_view(const Reader& reader, const std::string& item) {
  std::set<std::string> items = {item};
  const List neighbors = reader.list({ListKind::kItemNeighbors, item}, {.k = kViewLength});
  const List trending = trending_now(reader, {.k = kViewLength});
  note_items_of(neighbors, items);
  note_items_of(trending, items);
  return fmt::format(R"({{"neighbors":{},"trending":{},"items":{}}})", list_answer(neighbors), list_answer(trending),
                     item_descriptions(reader, items));
}

}  // namespace freshet
