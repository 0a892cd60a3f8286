// Answers as of now. They publish nothing.

#include "engine/neighbors/predictor.h"
#include "engine/publishing/list_maker.h"
#include "engine/verify.h"

namespace freshet {
namespace {

const UserMatrix& user_matrix_of(EngineParts& parts) {
  if (parts.user_matrix) return *parts.user_matrix;
  return parts.borrowed_user_matrix ? *parts.borrowed_user_matrix : parts.borrowed_user_matrix.emplace(parts.cells);
}

// User neighbours straight from the cells, for an engine that does not keep them.
class PeerFinder {
 public:
  explicit PeerFinder(EngineParts& parts)
      : matrix_(user_matrix_of(parts)), ranker_(parts.settings.neighbors, matrix_, totals_) {
    totals_ = count_rows(matrix_, matrix_.links(), parts.settings.neighbors.similarity);
  }

  const Matrix& matrix() const { return matrix_; }

  std::vector<Neighbor> find(UserId user, std::size_t count, const std::function<bool(Id)>& accept) {
    RankResult result;
    ranker_.rank({.row = user, .count = count, .accept = accept ? &accept : nullptr}, result);
    return std::move(result.best);
  }

 private:
  const UserMatrix& matrix_;
  RowTotals totals_;
  RowRanker ranker_;
};

void make_peer_list(EngineParts& parts, UserId user, std::size_t count, const ListFilter& filter, List& list) {
  std::optional<PeerFinder> finder;
  const Matrix& matrix = parts.user_matrix ? *parts.user_matrix : finder.emplace(parts).matrix();
  const auto accept = [&](Id other) { return std::ranges::count(filter.exclude, matrix.name(other)) == 0; };
  const std::vector<Neighbor> peers =
      finder ? finder->find(user, count, accept) : parts.user_neighbors->compute(user, count, accept);
  make_neighbor_list(parts, ListKind::kUserNeighbors, matrix, user, peers, list);
}

void make_item_list(EngineParts& parts, ListKind kind, ItemId item, std::size_t count, const ListFilter& filter,
                    List& list) {
  Eligibility eligibility(parts.cells, parts.settings.recommend);
  eligibility.reset(Subject(), &filter);
  const auto accept = [&](ItemId other) { return eligibility.allows(other); };
  if (kind == ListKind::kItemNeighbors) {
    return make_neighbor_list(parts, kind, parts.item_matrix, item, parts.item_neighbors.compute(item, count, accept),
                              list);
  }
  NcfQuery scratch;
  std::vector<Pick> picks;
  if (parts.ncf) parts.ncf->prepare_retrieval();
  pick_embedding_neighbors(parts, item, count, accept, scratch, picks);
  make_pick_list(parts, kind, parts.cells.catalog().name(item), picks, list);
}

void make_recommendations(EngineParts& parts, const Subject& subject, std::string_view id, const ListFilter& filter,
                          List& list) {
  std::vector<Pick> picks;
  parts.recommender->prepare();
  parts.recommender->recommend(subject, filter.offset + (filter.k > 0 ? filter.k : parts.settings.recommend.k), &filter,
                               0, picks);
  make_pick_list(parts, ListKind::kRecommendations, id, picks, list);
}

List without_first(std::size_t count, List list) {
  list.entries.erase(list.entries.begin(), list.entries.begin() + std::min(count, list.entries.size()));
  return list;
}

std::vector<std::pair<std::string, Id>> sorted_ids(const EngineParts& parts, bool of_users) {
  std::vector<std::pair<std::string, Id>> ids;
  if (of_users) {
    parts.cells.for_each_user([&](UserId id, const User& user) { ids.emplace_back(user.name, id); });
  } else {
    for (ItemId item = 0; item < parts.cells.catalog().size(); ++item) {
      if (parts.cells.catalog().totals(item).cells > 0) ids.emplace_back(parts.cells.catalog().name(item), item);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

List Engine::list(const ListKey& key, const ListFilter& filter) {
  EngineParts& parts = *parts_;
  parts.tables.trim();
  const auto count = [&](std::size_t usual) { return filter.offset + (filter.k > 0 ? filter.k : usual); };
  List list;
  start_list(parts, key.kind, key.id, list);
  switch (key.kind) {
    case ListKind::kItemNeighbors:
    case ListKind::kEmbeddingNeighbors:
      if (const ItemId item = parts.cells.catalog().find(key.id); item != kNoId) {
        make_item_list(parts, key.kind, item, count(parts.settings.neighbors.k), filter, list);
      }
      break;
    case ListKind::kUserNeighbors:
    case ListKind::kRecommendations: {
      const UserId user = parts.cells.find_user(key.id);
      if (user == kNoId || parts.cells.user(user).history.cell_count() == 0) break;
      if (key.kind == ListKind::kUserNeighbors) {
        make_peer_list(parts, user, count(parts.settings.neighbors.k), filter, list);
      } else {
        if (parts.user_neighbors && parts.user_neighbors->is_foreign(user))
          parts.user_neighbors->borrow(user, parts.user_neighbors->compute(user, parts.settings.neighbors.k, {}));
        make_recommendations(parts, Subject::of(user, parts.cells.user(user).history), key.id, filter, list);
      }
      break;
    }
    case ListKind::kTrending: {
      std::vector<Pick> picks;
      if (key.id == kTrendingId) parts.recommender->trending(count(parts.settings.recommend.k), &filter, picks);
      make_pick_list(parts, key.kind, key.id, picks, list);
      break;
    }
    case ListKind::kUnavailable: make_unavailable_record(parts, key.id, list);
  }
  return without_first(filter.offset, std::move(list));
}

List Engine::recommend_for_basket(std::span<const std::string> items, const ListFilter& filter) {
  std::vector<Cell> basket;
  for (const std::string& name : items) {
    const ItemId item = parts_->cells.catalog().find(name);
    std::erase_if(basket, [item](const Cell& cell) { return cell.id == item; });
    if (item != kNoId) basket.push_back({parts_->cells.clock().present(), item, 100, kUntypedKind});
  }
  List list;
  make_recommendations(*parts_, {kNoId, basket}, "", filter, list);
  return without_first(filter.offset, std::move(list));
}

void Engine::for_each_list(ListKind kind, const std::function<void(const List&)>& visit) {
  EngineParts& parts = *parts_;
  const auto visit_unless_empty = [&](const List& list) {
    if (!list.is_tombstone()) visit(list);
  };
  if (kind == ListKind::kTrending) return visit_unless_empty(list({kind, std::string(kTrendingId)}));
  if (kind == ListKind::kUnavailable) {
    for (const std::string& item : parts.cells.unavailable_items()) visit(list({kind, item}));
    return;
  }
  if (kind == ListKind::kItemNeighbors) parts.item_neighbors.update(Neighbors::Refresh::kAll);
  std::optional<PeerFinder> finder;
  if (kind == ListKind::kUserNeighbors) finder.emplace(parts);
  List made;
  for (const auto& [name, id] :
       sorted_ids(parts, kind == ListKind::kUserNeighbors || kind == ListKind::kRecommendations)) {
    if (kind == ListKind::kItemNeighbors) {
      make_neighbor_list(parts, kind, parts.item_matrix, id, parts.item_neighbors.top(id), made);
    } else if (finder) {
      parts.tables.trim();
      make_neighbor_list(parts, kind, finder->matrix(), id, finder->find(id, parts.settings.neighbors.k, {}), made);
    } else {
      made = list({kind, name});
    }
    visit_unless_empty(made);
  }
}

std::vector<Prediction> Engine::predict(std::span<const UserItem> pairs, bool with_votes) {
  EngineParts& parts = *parts_;
  std::vector<RatingQuestion> questions;
  std::vector<Prediction> predictions(pairs.size());
  NcfQuery query;
  for (const UserItem& pair : pairs) {
    if (questions.size() % 1024 == 0) parts.tables.trim();
    const RatingQuestion question{parts.cells.find_user(pair.user), parts.cells.catalog().find(pair.item)};
    if (parts.ncf && question.user != kNoId && question.item != kNoId && parts.ncf->knows(question.item) &&
        parts.ncf->load_user(question.user, query)) {
      parts.ncf->score(query, {&question.item, 1}, {&predictions[questions.size()].score.emplace(), 1});
    }
    questions.push_back(question);
  }
  predict_ratings(parts.cells, parts.settings.predict, parts.workers, questions, with_votes, predictions);
  return predictions;
}

std::vector<HistoryEntry> Engine::history(std::string_view user, std::size_t most) {
  Interactions& cells = parts_->cells;
  parts_->tables.trim();
  std::vector<HistoryEntry> entries;
  const UserId id = cells.find_user(user);
  if (id == kNoId) return entries;
  const History& own = cells.user(id).history;
  const std::span<const Cell> recent = own.recent();
  for (auto cell = recent.rbegin(); cell != recent.rend() && entries.size() < most; ++cell) {
    entries.push_back({std::string(cells.catalog().name(cell->id)), cell->time, own.stored_value(*cell) / 100.0,
                       cells.kind_name(cell->kind)});
  }
  return entries;
}

std::optional<ItemInfo> Engine::item(std::string_view id) const {
  const Catalog& catalog = parts_->cells.catalog();
  Item scratch;
  const Item& record = catalog.peek(id, scratch);
  if (record.empty()) return std::nullopt;
  const ItemId item = catalog.find(id);
  const Description description = record.description ? *record.description : Description();
  return ItemInfo{description.title, description.tags, description.available,
                  item == kNoId ? 0 : catalog.totals(item).users};
}

std::vector<std::string> Engine::verify(const ReportProgress& progress) { return find_differences(*parts_, progress); }

}  // namespace freshet
