#include "engine/reader.h"

#include "engine/models/neighbors/predictor.h"
#include "engine/models/neighbors/user_matrix.h"
#include "engine/publishing/list_maker.h"

namespace freshet {
namespace {

// User neighbours as of now: by the engine's own sums, or where it keeps none, straight from the cells.
class PeerFinder {
 public:
  explicit PeerFinder(const View& view) : view_(view) {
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
      result.best = view_.user_neighbors->compute(user, count, accept);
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
  eligibility.reset(Subject(), &filter);
  const auto accept = [&](ItemId other) { return eligibility.allows(other); };
  if (kind == ListKind::kItemNeighbors) {
    const Neighbors& lists = view.item_neighbors;
    return make_neighbor_list(view, kind, lists.matrix(), item, lists.compute(item, count, accept), list);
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
  list.own_text();
  return list;
}

// Of those that have a cell.
std::vector<std::pair<std::string, Id>> sorted_ids(const Cells& cells, Axis axis) {
  std::vector<std::pair<std::string, Id>> ids;
  if (axis == Axis::kUser) {
    cells.for_each_user([&](UserId id, const User& user) { ids.emplace_back(user.name, id); });
  } else {
    for (ItemId item = 0; item < cells.catalog().size(); ++item) {
      if (cells.catalog().totals(item).cells > 0) ids.emplace_back(cells.catalog().name(item), item);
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
    case ListKind::kUserNeighbors:
    case ListKind::kRecommendations: {
      const UserId user = cells.peek_user_id(key.id);
      if (user == kNoId) break;
      const auto scratch = recommender_.borrow_scratch();
      const History& history = cells.peek_user(user, scratch->user).history;
      if (history.cell_count() == 0) break;
      if (key.kind == ListKind::kUserNeighbors) {
        PeerFinder(view_).make_list(user, neighbors, filter.exclude, list);
      } else {
        recommender_.recommend(Subject::of(user, history), picks_wanted, &filter, *scratch, picks);
        make_pick_list(view_, key.kind, key.id, picks, list);
      }
      break;
    }
    case ListKind::kTrending:
      if (key.id == kTrendingId) recommender_.trending(picks_wanted, &filter, *recommender_.borrow_scratch(), picks);
      make_pick_list(view_, key.kind, key.id, picks, list);
      break;
    case ListKind::kUnavailable: make_unavailable_record(view_, key.id, list);
  }
  return page_of(std::move(list), filter);
}

List Reader::recommend_for_basket(std::span<const std::string> items, const ListFilter& filter) const {
  std::vector<Cell> basket;
  for (const std::string& name : items) {
    const ItemId item = view_.cells.catalog().find(name);
    std::erase_if(basket, [item](const Cell& cell) { return cell.id == item; });
    if (item != kNoId) basket.push_back({view_.cells.clock().present(), item, 100, kUntypedKind});
  }
  std::vector<Pick> picks;
  recommender_.recommend({kNoId, basket}, entries_wanted(filter, view_.settings.recommend.k), &filter,
                         *recommender_.borrow_scratch(), picks);
  List list;
  make_pick_list(view_, ListKind::kRecommendations, "", picks, list);
  return page_of(std::move(list), filter);
}

void Reader::for_each_list(ListKind kind, const std::function<void(const List&)>& visit) const {
  const auto visit_unless_empty = [&](const List& list) {
    if (!list.is_tombstone()) visit(list);
  };
  if (kind == ListKind::kTrending) return visit_unless_empty(list({kind, std::string(kTrendingId)}));
  if (kind == ListKind::kUnavailable) {
    for (const std::string& item : view_.cells.catalog().unavailable_names()) visit(list({kind, item}));
    return;
  }
  std::optional<PeerFinder> peers;
  if (kind == ListKind::kUserNeighbors) peers.emplace(view_);
  const Neighbors& kept = view_.item_neighbors;
  const bool kept_are_exact = kind == ListKind::kItemNeighbors && kept.is_exact();
  List made;
  for (const auto& [name, id] :
       sorted_ids(view_.cells, peers || kind == ListKind::kRecommendations ? Axis::kUser : Axis::kItem)) {
    if (kept_are_exact) {
      make_neighbor_list(view_, kind, kept.matrix(), id, kept.top(id), made);
      made.own_text();
    } else if (peers) {
      peers->make_list(id, view_.settings.neighbors.k, {}, made);
    } else {
      made = list({kind, name});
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
  Workers alone(1);
  predict_ratings(view_.cells, view_.settings.predict, workers != nullptr ? *workers : alone, questions, with_votes,
                  predictions);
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
  if (!record.description && (item == kNoId || catalog.totals(item).empty())) return std::nullopt;
  const Description description = record.description ? *record.description : Description();
  return ItemInfo{description.title, description.tags, description.available,
                  item == kNoId ? 0 : catalog.totals(item).users};
}

std::uint64_t Reader::seq() const { return view_.seq; }
std::uint64_t Reader::cell_count() const { return view_.cells.live_cells(); }
const EngineSettings& Reader::settings() const { return view_.settings; }

}  // namespace freshet
