#include "engine/verify.h"

#include <fmt/format.h>

#include "engine/base/random.h"

namespace freshet {
namespace {

void verify_cells(EngineParts& parts, std::vector<std::string>& differences) {
  const Interactions& cells = parts.cells;
  const Catalog& catalog = cells.catalog();
  std::vector<ItemTotals> totals(catalog.size());
  std::vector<std::uint64_t> audiences(catalog.size());  // A digest that does not depend on order.
  std::vector<std::int64_t> established(catalog.size());
  RatingCounts ratings;
  std::uint64_t users = 0, live_cells = 0;
  cells.for_each_user([&](UserId id, const User& user) {
    ++users;
    user.history.for_each_cell(cells.rules(), [&](const Cell& cell) {
      ++live_cells;
      totals[cell.id].count(cell, +1);
      audiences[cell.id] += Random{id}.next();
      if (cell.rated()) ratings.count(user.history.stored_value(cell), +1);
      if (!cell.disliked() && user.history.cell_count() > 1) ++established[cell.id];
    });
    if (!std::ranges::is_sorted(user.history.recent(), [&](const Cell& left, const Cell& right) {
          return cells.rules().older(left, right);
        })) {
      differences.push_back(fmt::format("the history of user {} is out of order", user.name));
    }
  });
  if (users != cells.live_users() || live_cells != cells.live_cells() || ratings != cells.ratings()) {
    differences.emplace_back("the counts of users, cells and ratings differ");
  }
  CellScratch scratch;
  for (ItemId item = 0; item < catalog.size(); ++item) {
    for (UserId user : cells.users_of(item, scratch)) audiences[item] -= Random{user}.next();
    const bool trend_agrees = parts.trending.everyone()[item].votes == totals[item].users &&
                              parts.trending.established()[item].votes == established[item];
    if (totals[item] != catalog.totals(item) || audiences[item] != 0 || !trend_agrees) {
      differences.push_back(fmt::format("the totals or the users of item {} differ", catalog.name(item)));
    }
  }
}

void verify_lists(EngineParts& parts, ListKind kind, Neighbors& neighbors, const Matrix& matrix, std::size_t links,
                  const ReportProgress& progress, std::vector<std::string>& differences) {
  const NeighborSettings& settings = parts.settings.neighbors;
  neighbors.update(Neighbors::Refresh::kAll);
  const RowTotals totals = count_rows(matrix, links, settings.similarity);
  RowRanker ranker(settings, matrix, totals);
  RankResult expected;
  for (Id row = 0; row < matrix.rows(); ++row) {
    if (progress) progress(name_of(kind), row, matrix.rows());
    parts.tables.trim();
    ranker.rank({.row = row, .count = settings.k}, expected);
    if (totals.sums[row] != neighbors.sums(row) || !std::ranges::equal(expected.best, neighbors.top(row))) {
      differences.push_back(fmt::format("{}:{} differs", name_of(kind), matrix.name(row)));
    }
  }
}

}  // namespace

std::vector<std::string> find_differences(EngineParts& parts, const ReportProgress& progress) {
  std::vector<std::string> differences;
  verify_cells(parts, differences);
  verify_lists(parts, ListKind::kItemNeighbors, parts.item_neighbors, parts.item_matrix, parts.cells.user_count(),
               progress, differences);
  if (parts.user_neighbors) {
    const UserMatrix from_cells(parts.cells);
    verify_lists(parts, ListKind::kUserNeighbors, *parts.user_neighbors, from_cells, from_cells.links(), progress,
                 differences);
  }
  return differences;
}

}  // namespace freshet
