#include "app/api/routes.h"

#include <algorithm>

#include "app/api/answers.h"
#include "app/api/console_view.h"
#include "app/export/user_export.h"
#include "app/report/earnings.h"

namespace freshet {
namespace {

// Makes a query that responds with the JSON from `answer(reader, arguments...)`.
EngineQuery json_query(auto answer, auto... arguments) {
  return [answer, ... arguments = std::move(arguments)](const Reader& reader) {
    return HttpResponse{200, answer(reader, arguments...)};
  };
}

std::size_t count_in_url(const HttpTarget& target, std::string_view name, std::size_t otherwise, std::size_t least,
                         std::size_t most) {
  return target.has(name) ? checked_count(name, target.value(name), least, most) : otherwise;
}

}  // namespace

EngineQuery engine_query_of(const HttpRequest& request, const HttpTarget& target) {
  const std::vector<std::string>& path = target.segments();
  const auto is = [&path](std::initializer_list<std::string_view> pattern) {
    return std::ranges::equal(pattern, path, [](std::string_view wanted, std::string_view given) {
      return wanted == "*" || wanted == given;
    });
  };
  const auto id = [&path] { return checked_id("the id", path[2]); };
  const auto question_about_id = [&] {
    ListQuestion question = list_question_of(target);
    (path[1] == "users" ? question.request.user : question.request.items.emplace_back()) = id();
    return question;
  };

  if (is({"v1", "users", "*", "recommendations"})) return json_query(answer_request, question_about_id());
  if (is({"v1", "items", "*", "neighbors"})) return json_query(answer_item_neighbors, question_about_id());
  if (is({"v1", "trending"})) return json_query(answer_trending, list_question_of(target));
  if (is({"v1", "recommendations"})) {
    const ListQuestion question = list_question_of(target);
    Requests requests = parse_requests(posted_json(request), question.request);
    std::vector<ListQuestion> questions;
    questions.reserve(requests.all.size());
    for (Request& each : requests.all) questions.push_back({std::move(each), question.ambiguous_excludes});
    return requests.is_page ? json_query(answer_page, std::move(questions))
                            : json_query(answer_request, std::move(questions[0]));
  }
  if (is({"v1", "users", "*", "neighbors"})) {
    // Users have no tags or attributes, but a client may send `tag` empty.
    target.allow_only({"k", "offset", "exclude", "tag"});
    if (!target.value("tag").empty()) throw HttpRefusal(400, "users have no tags; leave out tag");
    return json_query(answer_user_neighbors, question_about_id());
  }
  if (is({"v1", "users", "*", "events"})) {
    target.allow_only({});
    return [user = id()](const Reader& reader) {
      return HttpResponse{200, export_user(reader, user), "application/x-ndjson"};
    };
  }
  if (is({"v1", "items", "*"})) {
    target.allow_only({});
    return json_query(answer_item, id());
  }
  if (is({"v1", "items"})) {
    target.allow_only({"q", "k"});
    return json_query(answer_item_search, checked_id("q", target.value("q")),
                      count_in_url(target, "k", 10, 1, kMostItemsFound));
  }
  if (is({"v1", "predict"})) {
    target.allow_only({"user", "item"});
    return json_query(answer_prediction,
                      UserItem{checked_id("user", target.value("user")), checked_id("item", target.value("item"))});
  }
  if (is({"v1", "report"})) {
    target.allow_only({"days"});
    return json_query([days = count_in_url(target, "days", kAllDays, 0, kAllDays)](const Reader& reader) {
      return earnings_as_json(earnings_of(reader, days));
    });
  }
  if (is({"dashboard", "user"}) || is({"dashboard", "item"})) {
    ListQuestion question = list_question_of(target, "id");
    if (const std::string given = target.value("id"); !given.empty())
      (path[1] == "user" ? question.request.user : question.request.items.emplace_back()) = checked_id("the id", given);
    return json_query(console_view, std::move(question));
  }
  throw HttpRefusal(404,
                    "no such route. There are /v1/recommendations, /v1/users/ID/recommendations, "
                    "/v1/users/ID/neighbors, /v1/users/ID/events, /v1/items, /v1/items/ID, /v1/items/ID/neighbors, "
                    "/v1/trending, /v1/predict, /v1/report and /v1/events; write a / in an id as %2F");
}

}  // namespace freshet
