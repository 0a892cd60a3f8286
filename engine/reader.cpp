#include "engine/reader.h"

#include <fmt/format.h>

#include "engine/base/interruption.h"
#include "engine/models/neighbors/predictor.h"
#include "engine/models/neighbors/user_matrix.h"
#include "engine/publishing/list_maker.h"
#include "engine/ranking/likely_users.h"
#include "engine/ranking/title_search.h"
#include "engine/ranking/wrong_rules.h"

namespace freshet {
namespace {

// Finds a user's current neighbours. It uses the engine's sums if it keeps any, and otherwise works from the cells.
class UserNeighborFinder {
 public:
  explicit UserNeighborFinder(const View& view) : view_(view) {
    if (view.user_neighbors != nullptr) return;
    own_matrix_.emplace(view.cells);
    totals_ = count_rows(*own_matrix_, own_matrix_->links(), view.settings.neighbors.similarity);
    ranker_.emplace(view.settings.neighbors, *own_matrix_, totals_);
  }

  void make_list(UserId user, std::size_t count, std::span<const std::string> exclude, List& list) {
    const Matrix& matrix = own_matrix_ ? *own_matrix_ : view_.user_neighbors->matrix();
    const std::function<bool(Id)> accept = [&](Id other) {
      return std::ranges::count(exclude, matrix.name(other)) == 0;
    };
    RankResult result;
    if (ranker_) {
      ranker_->rank({.row = user, .count = count, .accept = &accept}, result);
    } else {
      result.best = view_.user_neighbors->look_up(user, count, accept);
    }
    make_neighbor_list(view_, ListKind::kUserNeighbors, matrix, user, result.best, list);
    list.own_text();
  }

 private:
  const View& view_;
  std::optional<UserMatrix> own_matrix_;
  RowTotals totals_;
  std::optional<RowRanker> ranker_;
};

void make_item_list(const View& view, ListKind kind, ItemId item, std::size_t count, const ListFilter& filter,
                    List& list) {
  Eligibility eligibility(view.cells, view.settings.recommend);
  const Request request{.items = {std::string(view.cells.catalog().name(item))}, .filter = filter};
  // The item's own variants are dropped after the ranking, as they are on the topic.
  Rules(view, eligibility).reset({.scenario = {.joins_variants = false}, .request = &request});
  const auto accept = [&](ItemId other) { return eligibility.allows(other); };
  if (kind == ListKind::kItemNeighbors) {
    const Neighbors& lists = view.item_neighbors;
    // As on the topic, the list is drawn from the `neighbors.k` best items, which may include several variants of a
    // product.
    const std::size_t ranked = view.cells.catalog().has_variants() ? std::max(count, view.settings.neighbors.k) : count;
    make_neighbor_list(view, kind, lists.matrix(), item, lists.look_up(item, ranked, accept), list);
    return list.entries.resize(std::min(count, list.entries.size()));
  }
  NcfQuery scratch;
  std::vector<Pick> picks;
  pick_embedding_neighbors(view, item, count, accept, scratch, picks);
  make_pick_list(view, kind, view.cells.catalog().name(item), picks, list);
}

std::size_t entries_wanted(const ListFilter& filter, std::size_t usual) {
  return filter.offset + (filter.k > 0 ? filter.k : usual);
}

List page_of(List list, const ListFilter& filter) {
  list.entries.erase(list.entries.begin(), list.entries.begin() + std::min(filter.offset, list.entries.size()));
  list.fields.erase(list.fields.begin(), list.fields.begin() + std::min(filter.offset, list.fields.size()));
  list.own_text();
  return list;
}

// The search yields the lock, so the engine may reconfigure the scenario meanwhile. Do not read it after the search.
Answer audience_for(const View& view, const Scenario& scenario, const Request& request) {
  const ListFilter& filter = request.filter;
  if (!filter.condition.empty() || !filter.tag.empty() || request.candidates || !request.boosts.empty() ||
      !request.pins.empty())
    throw RequestError("an audience is a list of users, so it takes no filter, tag, candidates, boosts or pins");
  const std::size_t count = entries_wanted(filter, scenario.k);
  const std::vector<ItemId> items = ExtendedSubject(view.cells, {}).add(request.items, "");
  Answer made{.fallback = items.empty() ? "unknown_items" : ""};
  start_list(view, ListKind::kRecommendations, "", made.list);
  made.list.made_by = scenario.name;
  const std::vector<LikelyUser> users =
      items.empty() ? std::vector<LikelyUser>() : find_likely_users(view.cells, items, filter.exclude, count);
  for (const LikelyUser& user : users) made.list.entries.push_back({user.name, user.score});
  made.list = page_of(std::move(made.list), filter);
  return made;
}

// Returns the names and ids of the users or items that have a cell, and of the items on offer, sorted by name.
std::vector<std::pair<std::string, Id>> sorted_ids(const Cells& cells, Axis axis) {
  std::vector<std::pair<std::string, Id>> ids;
  if (axis == Axis::kUser) {
    cells.for_each_user([&](UserId id, const User& user) { ids.emplace_back(user.name, id); });
  } else {
    for (ItemId item = 0; item < cells.catalog().size(); ++item) {
      if (cells.catalog().totals(item).cells > 0 || cells.catalog().is_known(item))
        ids.emplace_back(cells.catalog().name(item), item);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

List Reader::list(const ListKey& key, const ListFilter& filter) const {
  const Cells& cells = view_.cells;
  const std::size_t neighbors = entries_wanted(filter, view_.settings.neighbors.k);
  const std::size_t picks_wanted = entries_wanted(filter, view_.settings.recommend.k);
  List list;
  start_list(view_, key.kind, key.id, list);
  std::vector<Pick> picks;
  switch (key.kind) {
    case ListKind::kItemNeighbors:
    case ListKind::kEmbeddingNeighbors:
      if (const ItemId item = cells.catalog().find(key.id); item != kNoId)
        make_item_list(view_, key.kind, item, neighbors, filter, list);
      break;
    case ListKind::kRecommendations:
    case ListKind::kScenario: return scenario_list(key, filter);
    case ListKind::kUserNeighbors:
      if (!history(key.id, 1).empty())
        UserNeighborFinder(view_).make_list(cells.peek_user_id(key.id), neighbors, filter.exclude, list);
      break;
    case ListKind::kTrending: {
      const Request request{.filter = filter};
      if (key.id == kTrendingId) recommender_.trending(picks_wanted, &request, *recommender_.borrow_scratch(), picks);
      make_pick_list(view_, key.kind, key.id, picks, list);
      break;
    }
    case ListKind::kUnavailable: make_unavailable_record(view_, key.id, list);
  }
  return page_of(std::move(list), filter);
}

// Returns the list as it would be published, so an unknown id gets an empty list instead of a fallback.
List Reader::scenario_list(const ListKey& key, const ListFilter& filter) const {
  const Scenario& scenario = view_.scenarios.named(key.scenario);
  Request request{.filter = filter};
  if (scenario.is_for() == Scenario::For::kUser) request.user = key.id;
  if (scenario.is_for() == Scenario::For::kItem) request.items = {key.id};
  Answer made = answer(scenario, request);
  if (!made.fallback.empty() || key.id.empty() || (scenario.is_for() == Scenario::For::kAll && key.id != kTrendingId))
    start_list(view_, key.kind, key.id, made.list);
  static_cast<ListKey&>(made.list) = key;
  if (key.kind != ListKind::kScenario && view_.scenarios.experiment_on(scenario) == nullptr) made.list.made_by.clear();
  return std::move(made.list);
}

Answer Reader::recommend(const Request& request) const { return std::move(recommend_page({&request, 1}).front()); }

std::map<std::string, EntryCounts> Reader::exploration() const { return view_.exploration.all(); }

std::vector<Answer> Reader::recommend_page(std::span<const Request> requests) const {
  std::vector<Answer> answers;
  std::vector<ItemId> shown;
  for (const Request& request : requests) {
    try {
      answers.push_back(answer(view_.scenarios.named(request.scenario), request, &shown));
    } catch (const RequestError& error) {
      if (requests.size() == 1) throw;
      throw RequestError(fmt::format("request {}: {}", answers.size() + 1, error.what()));
    }
    Interruption::poll(shown.size());
  }
  for (const Answer& each : answers)
    view_.count_entries(view_.scenarios.named(each.list.made_by), &EntryCounts::served, each.list);
  return answers;
}

Answer Reader::answer(const Scenario& asked, const Request& request, std::vector<ItemId>* page) const {
  const Scenario& scenario = view_.cells.arm_for(view_.scenarios, asked, request.user);
  if (scenario.model == RecommendModel::kAudience) return audience_for(view_, scenario, request);
  if (request.filter.k > request.longest_list)
    throw RequestError(fmt::format("k must be a whole number from 1 to {}", request.longest_list));
  if (scenario.lists_own_items()) page = nullptr;
  const auto scratch = recommender_.borrow_scratch();
  const UserId user = request.user.empty() ? kNoId : view_.cells.peek_user_id(request.user);
  const History* const history = user == kNoId ? nullptr : &view_.cells.peek_user(user, scratch->user).history;
  ExtendedSubject extended(view_.cells,
                           history != nullptr && history->cell_count() > 0 ? Subject::of(user, *history) : Subject());
  extended.add(request.session, "view");
  const std::vector<ItemId> items = extended.add(request.items, "");
  const bool is_for_items = scenario.is_for() == Scenario::For::kItem;
  // Without a user or a session, a list for items has no subject. With one, it differs only by what the user has seen.
  const Subject subject =
      is_for_items && request.user.empty() && request.session.empty() ? Subject() : extended.subject();

  Answer made;
  if (is_for_items ? items.empty() : scenario.is_for() == Scenario::For::kUser && subject.recent.empty()) {
    if (!request.user.empty()) made.fallback = "unknown_user";
    if (is_for_items || request.user.empty()) made.fallback = "unknown_items";
  }
  std::vector<Pick> picks;
  recommender_.recommend({scenario, entries_wanted(request.filter, scenario.k), subject, request.user, items, &request,
                          page != nullptr ? *page : std::span<const ItemId>()},
                         *scratch, picks);
  for (std::size_t at = request.filter.offset; page != nullptr && at < picks.size(); ++at)
    page->push_back(picks[at].item);
  const bool is_trending = !made.fallback.empty() && scenario.falls_back_to_trending();
  for (Pick& pick : picks) {
    if (is_trending && pick.reason == Reason::kTrending) pick.reason = Reason::kNone;
  }
  make_pick_list(view_, is_trending ? ListKind::kTrending : ListKind::kRecommendations,
                 is_trending ? kTrendingId : request.user, picks, made.list);
  add_fields(view_, scenario, picks, made.list);
  made.list.made_by = scenario.name;
  made.list = page_of(std::move(made.list), request.filter);
  return made;
}

void Reader::for_each_list(ListKind kind, const std::function<void(const List&)>& visit,
                           const std::string& scenario) const {
  const Scenario::For subjects = view_.scenarios.named(scenario).is_for();
  const auto visit_unless_empty = [&](const List& list) {
    if (!list.is_tombstone()) visit(list);
  };
  if (kind == ListKind::kTrending || subjects == Scenario::For::kAll)
    return visit_unless_empty(list({kind, std::string(kTrendingId), scenario}));
  if (kind == ListKind::kUnavailable) {
    for (const std::string& item : view_.cells.catalog().unavailable_names()) visit(list({kind, item}));
    return;
  }
  std::optional<UserNeighborFinder> peers;
  if (kind == ListKind::kUserNeighbors) peers.emplace(view_);
  const Neighbors& kept = view_.item_neighbors;
  const bool kept_are_exact = kind == ListKind::kItemNeighbors && kept.is_exact();
  List made;
  for (const auto& [name, id] :
       sorted_ids(view_.cells, peers || ((kind == ListKind::kRecommendations || kind == ListKind::kScenario) &&
                                         subjects == Scenario::For::kUser)
                                   ? Axis::kUser
                                   : Axis::kItem)) {
    if (kept_are_exact) {
      make_neighbor_list(view_, kind, kept.matrix(), id, kept.top(id), made);
      made.own_text();
    } else if (peers) {
      peers->make_list(id, view_.settings.neighbors.k, {}, made);
    } else {
      made = list({kind, name, scenario});
    }
    visit_unless_empty(made);
  }
}

void Reader::for_each_vector(Axis axis,
                             const std::function<void(const std::string&, std::span<const float>)>& visit) const {
  const Ncf* ncf = view_.ncf;
  if (ncf == nullptr)
    throw UsageError("ncf.model is off, so there are no vectors. Add --set ncf.model=mf to train some");
  std::vector<float> vector;
  for (const auto& [name, id] : sorted_ids(view_.cells, axis)) {
    if (axis == Axis::kUser ? ncf->export_user(id, vector) : ncf->export_item(id, vector)) visit(name, vector);
  }
}

std::vector<Prediction> Reader::predict(std::span<const UserItem> pairs, bool with_votes, Workers* workers) const {
  const Ncf* ncf = view_.ncf;
  std::vector<RatingQuestion> questions;
  std::vector<Prediction> predictions(pairs.size());
  NcfQuery query;
  for (const UserItem& pair : pairs) {
    const RatingQuestion question{view_.cells.peek_user_id(pair.user), view_.cells.catalog().find(pair.item)};
    if (ncf != nullptr && question.user != kNoId && question.item != kNoId && ncf->knows(question.item) &&
        ncf->load_user(question.user, query)) {
      ncf->score(query, {&question.item, 1}, {&predictions[questions.size()].score.emplace(), 1});
    }
    questions.push_back(question);
  }
  const std::uint64_t seq_at_start = view_.seq;
  Workers alone(1);
  predict_ratings(view_.cells, view_.settings.predict, workers != nullptr ? *workers : alone, questions, with_votes,
                  predictions);
  // The prediction yields the lock, so a round may have given one of the ids to another user or item meanwhile.
  for (std::size_t at = 0; at < pairs.size() && view_.seq != seq_at_start; ++at) {
    if (view_.cells.peek_user_id(pairs[at].user) != questions[at].user ||
        view_.cells.catalog().find(pairs[at].item) != questions[at].item)
      predictions[at] = {};
  }
  return predictions;
}

std::vector<HistoryEntry> Reader::history(std::string_view user, std::size_t most) const {
  const Cells& cells = view_.cells;
  std::vector<HistoryEntry> entries;
  const UserId id = cells.peek_user_id(user);
  if (id == kNoId) return entries;
  User scratch;
  const History& own = cells.peek_user(id, scratch).history;
  for (auto cell = own.recent().rbegin(); cell != own.recent().rend() && entries.size() < most; ++cell) {
    entries.push_back({std::string(cells.catalog().name(cell->id)), cell->time, own.stored_value(*cell) / 100.0,
                       cells.kind_name(cell->kind)});
  }
  return entries;
}

std::optional<ItemInfo> Reader::item(std::string_view id) const {
  const Catalog& catalog = view_.cells.catalog();
  Item scratch;
  const Item& record = catalog.peek(id, scratch);
  const ItemId item = catalog.find(id);
  const bool is_described = record.description && !record.description->withdrawn;
  if (!is_described && (item == kNoId || catalog.totals(item).cells == 0)) return std::nullopt;
  ItemInfo info{.available = record.available(), .users = item == kNoId ? 0 : catalog.totals(item).users};
  if (!record.description) return info;
  info.title = record.description->title;
  info.tags = record.description->tags;
  record.description->attributes.for_each(
      [&info](std::string_view name, const AttributeValue& value) { info.attributes.emplace(name, value); });
  return info;
}

FoundItems Reader::find_items(std::string_view words, std::size_t most) const {
  return search_titles(view_.cells.catalog(), words, most);
}

std::vector<std::string> Reader::items_from_files() const { return view_.cells.catalog().names_from_files(); }
std::size_t Reader::undescribed_items() const { return view_.cells.catalog().left_out_as_undescribed(); }

std::vector<Event> Reader::events_of(const std::string& user) const { return view_.cells.events_of(user); }

Outcomes Reader::outcomes(bool by_day) const { return view_.cells.outcomes(view_.scenarios, by_day); }

const Scenarios& Reader::scenarios() const { return view_.scenarios; }

std::vector<std::string> Reader::rule_warnings() const {
  std::vector<std::string> warnings;
  for (WrongRule& rule : wrong_rules(view_.cells.catalog(), view_.scenarios))
    warnings.push_back(std::move(rule.message));
  return std::move(sort_unique(warnings));
}

std::uint64_t Reader::seq() const { return view_.seq; }
std::uint64_t Reader::cell_count() const { return view_.cells.live_cells(); }
const EngineSettings& Reader::settings() const { return view_.settings; }

}  // namespace freshet
