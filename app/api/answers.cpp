#include "app/api/answers.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/messages/progress.h"
#include "connectors/formats/list_json.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

ItemInfo known_item(const Reader& reader, const std::string& id) {
  std::optional<ItemInfo> item = reader.item(id);
  if (!item) throw HttpRefusal(404, "this item has no live event and no description");
  return std::move(*item);
}

// Lists without a scenario are the same for everybody, so a context would be silently ignored.
void refuse_context(const Request& request) {
  if (!request.context.empty()) throw HttpRefusal(400, "a context needs a scenario; add scenario=default or another");
}

}  // namespace

Request request_about_items(const Reader& reader, const ListQuestion& question) {
  return question.resolved([&reader](const std::string& id) { return reader.item(id).has_value(); });
}

FoundItems items_named(const Reader& reader, const std::string& text, std::size_t most) {
  FoundItems found = reader.find_items(text, most);
  for (const std::string& id : {std::string(trimmed(text)), text}) {
    if (id.empty() || id.size() > kMaxIdBytes || !reader.item(id)) continue;
    std::erase(found.ids, id);
    found.ids.insert(found.ids.begin(), id);
  }
  // The search may have yielded the lock, so an item may have been deleted since it was found.
  std::erase_if(found.ids, [&reader](const std::string& id) { return !reader.item(id); });
  found.keep_first(most);
  return found;
}

std::string answer_request(const Reader& reader, const ListQuestion& question) {
  const Answer answer = reader.recommend(request_about_items(reader, question));
  return encode_answer(answer.list, answer.fallback);
}

std::string answer_page(const Reader& reader, const std::vector<ListQuestion>& questions) {
  std::vector<Request> requests(questions.size());
  std::ranges::transform(questions, requests.begin(),
                         [&reader](const ListQuestion& question) { return request_about_items(reader, question); });
  return encode_answers(reader.recommend_page(requests), true);
}

std::string answer_trending(const Reader& reader, const ListQuestion& question) {
  if (!question.request.scenario.empty()) return answer_request(reader, question);
  refuse_context(question.request);
  return encode_answer(
      reader.list({ListKind::kTrending, std::string(kTrendingId)}, request_about_items(reader, question).filter));
}

std::string answer_item_neighbors(const Reader& reader, const ListQuestion& question) {
  if (!question.request.scenario.empty()) return answer_request(reader, question);
  refuse_context(question.request);
  const std::string& item = question.request.items.front();
  known_item(reader, item);
  return encode_answer(reader.list({ListKind::kItemNeighbors, item}, request_about_items(reader, question).filter));
}

std::string answer_user_neighbors(const Reader& reader, const ListQuestion& question) {
  const auto has_history = [&reader](const std::string& user) { return !reader.history(user, 1).empty(); };
  const Request request = question.resolved(has_history);
  if (!reads_user_neighbors(reader.settings()) && reader.cell_count() > kMostCellsForOnDemandUserNeighbors) {
    throw HttpRefusal(409, fmt::format("user neighbours are off, and with over {} cells, finding them on request would "
                                       "hold up the stream. Add user_neighbors to publish.kinds",
                                       with_commas(kMostCellsForOnDemandUserNeighbors)));
  }
  if (!has_history(request.user)) throw HttpRefusal(404, "this user has no live event");
  return encode_answer(reader.list({ListKind::kUserNeighbors, request.user}, request.filter));
}

std::string answer_prediction(const Reader& reader, const UserItem& pair) {
  return encode_prediction(pair, reader.predict({&pair, 1}).front(), false);
}

std::string answer_item(const Reader& reader, const std::string& item) {
  return encode_item(item, known_item(reader, item));
}

std::string answer_item_search(const Reader& reader, const std::string& text, std::size_t most) {
  auto [items, has_more] = items_named(reader, text, most);
  for (std::string& item : items) item = answer_item(reader, item);
  return fmt::format(R"({{"items":[{}],"more":{}}})", fmt::join(items, ","), has_more);
}

}  // namespace freshet
