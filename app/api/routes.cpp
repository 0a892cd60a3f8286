#include "app/api/routes.h"

#include <algorithm>

#include "app/api/answers.h"

namespace freshet {
namespace {

constexpr std::size_t kLongestCheapList = 100;

QueryCost cost_of_list(const ListFilter& filter) {
  return filter.offset + filter.k > kLongestCheapList ? QueryCost::kExpensive : QueryCost::kCheap;
}

}  // namespace

EngineQuery engine_query_of(const HttpRequest& request, const HttpTarget& target) {
  const std::vector<std::string>& path = target.segments();
  const auto is = [&path](std::initializer_list<std::string_view> pattern) {
    return std::ranges::equal(pattern, path, [](std::string_view wanted, std::string_view given) {
      return wanted == "*" || wanted == given;
    });
  };
  const auto list_of_id = [&](auto* answer) {
    const ListFilter filter = filter_of(target);
    return EngineQuery{cost_of_list(filter), [answer, filter, id = checked_id("the id", path[2])](
                                                 const Reader& reader) { return answer(reader, id, filter); }};
  };
  const auto view_of_id = [&](auto* answer) {
    target.allow_only({"id"});
    return EngineQuery{QueryCost::kCheap,
                       [answer, id = target.value("id")](const Reader& reader) { return answer(reader, id); }};
  };

  if (is({"v1", "users", "*", "recommendations"})) return list_of_id(answer_recommendations);
  if (is({"v1", "items", "*", "neighbors"})) return list_of_id(answer_item_neighbors);
  if (is({"v1", "users", "*", "neighbors"})) return {QueryCost::kExpensive, list_of_id(answer_user_neighbors).answer};
  if (is({"v1", "trending"})) {
    const ListFilter filter = filter_of(target);
    return {cost_of_list(filter), [filter](const Reader& reader) { return answer_trending(reader, filter); }};
  }
  if (is({"v1", "recommendations"})) {
    const Request asked = posted_request(request, target);
    return {cost_of_list(asked.filter), [asked](const Reader& reader) { return answer_request(reader, asked); }};
  }
  if (is({"v1", "predict"})) {
    target.allow_only({"user", "item"});
    const UserItem pair{checked_id("user", target.value("user")), checked_id("item", target.value("item"))};
    return {QueryCost::kExpensive, [pair](const Reader& reader) { return answer_prediction(reader, pair); }};
  }
  if (is({"dashboard", "user"})) return view_of_id(answer_user_view);
  if (is({"dashboard", "item"})) return view_of_id(answer_item_view);
  throw HttpRefusal(
      404,
      "no such route. There are /v1/users/ID/recommendations, /v1/users/ID/neighbors, "
      "/v1/items/ID/neighbors, /v1/trending, /v1/predict and /v1/recommendations; write a / in an id as %2F");
}

}  // namespace freshet
