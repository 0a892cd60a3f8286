#include "engine/models/neighbors/neighbor_models.h"

#include <fmt/format.h>

namespace freshet {
namespace {

// If both item and user neighbours are on, each gets this share of the spare memory for its dense rows.
constexpr double kShareOfOneAxis = 0.5;

// The lists must have been ranked.
void verify_lists(const NeighborSettings& settings, ListKind kind, const Neighbors& lists, const Matrix& matrix,
                  std::size_t links, std::vector<std::string>& differences, const ReportProgress& progress) {
  const RowTotals totals = count_rows(matrix, links, settings.similarity);
  RowRanker ranker(settings, matrix, totals);
  RankResult expected;
  for (Id row = 0; row < matrix.rows(); ++row) {
    if (progress) progress(name_of(kind), row, matrix.rows());
    ranker.rank({.row = row, .count = settings.k}, expected);
    if (totals.sums[row] != lists.sums(row) || !std::ranges::equal(expected.best, lists.top(row)))
      differences.push_back(fmt::format("{}:{} differs", name_of(kind), matrix.name(row)));
  }
}

}  // namespace

ItemNeighborModel::ItemNeighborModel(const EngineSettings& settings, const Cells& cells, Tables& tables,
                                     Workers& workers, bool rebuilding)
    : settings_(settings),
      cells_(cells),
      matrix_(cells),
      lists_(settings.neighbors, matrix_, tables, workers, {TableTag::kItemNeighbors, TableTag::kItemNeighborsQueue},
             rebuilding) {
  if (reads_user_neighbors(settings)) lists_.set_spare_share(kShareOfOneAxis);
}

void ItemNeighborModel::apply(const Delta& delta) {
  lists_.grow();
  for (const SequenceChange& step : delta.steps) lists_.note(step.user, delta.sequences[step.at], step.sign);
  for (const ItemId item : delta.eligibility) lists_.note_eligibility(item);
}

Steps ItemNeighborModel::update(const Budget& budget) {
  if (!budget.updates_neighbors) return {};
  return reads_item_neighbors(settings_) ? lists_.update(budget) : lists_.update_without_ranking(budget);
}

void ItemNeighborModel::verify(std::vector<std::string>& differences, const ReportProgress& progress) {
  verify_lists(settings_.neighbors, ListKind::kItemNeighbors, lists_, matrix_, cells_.user_count(), differences,
               progress);
}

UserNeighborModel::UserNeighborModel(const EngineSettings& settings, const Cells& cells, Tables& tables,
                                     Workers& workers, bool rebuilding)
    : settings_(settings),
      cells_(cells),
      matrix_(cells),
      lists_(settings.neighbors, matrix_, tables, workers, {TableTag::kUserNeighbors, TableTag::kUserNeighborsQueue},
             rebuilding) {
  lists_.set_spare_share(kShareOfOneAxis);
}

void UserNeighborModel::discard_stored(Tables& tables) {
  for (const TableTag tag : {TableTag::kUserNeighbors, TableTag::kUserNeighborsQueue}) tables.discard_stored(tag);
}

void UserNeighborModel::apply(const Delta& delta) {
  for (const CellChange& change : delta.cells) matrix_.note(change.user, change.item, change.after);
}

Steps UserNeighborModel::update(const Budget& budget) {
  if (!budget.updates_neighbors) co_return;
  matrix_.update([this](ItemId item, const Cell& cell, int sign) { lists_.note(item, cell, sign); });
  co_yield lists_.update(budget);
}

void UserNeighborModel::forget_user(UserId user) {
  lists_.forget(user);
  matrix_.forget_name(user);
}

void UserNeighborModel::verify(std::vector<std::string>& differences, const ReportProgress& progress) {
  const UserMatrix from_cells(cells_);
  verify_lists(settings_.neighbors, ListKind::kUserNeighbors, lists_, from_cells, from_cells.links(), differences,
               progress);
}

}  // namespace freshet
