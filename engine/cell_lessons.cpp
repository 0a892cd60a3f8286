#include "engine/cell_lessons.h"

namespace freshet {

void CellLessons::note(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
  if (teaches_ && !teaches_(user)) return;
  // A cell that only lost events to expiry or a delete has nothing new to teach.
  if (after && (!before || after->time > before->time || after->rated())) changed_.emplace_back(user, *after);
  any_ended_ = any_ended_ || (before && (!after || after->disliked()));
}

std::vector<Example> CellLessons::take_examples(Tables& tables) {
  std::vector<Example> examples;
  for (std::size_t at = 0; at < changed_.size(); ++at) {
    const auto& [user, cell] = changed_[at];
    if (at % 256 == 255) tables.trim();
    const std::optional<Cell> now = any_ended_ ? cells_.user(user).history.cell(cell.id, cells_.rules()) : cell;
    if (now && confidence_of(*now) > 0) examples.push_back({user, cell.id, confidence_of(*now)});
  }
  changed_.clear();
  any_ended_ = false;
  return examples;
}

void CellLessons::cells(UserId user, std::size_t most, std::vector<TrainingCell>& out) {
  const History& history = cells_.user(user).history;
  const std::span<const Cell> newest = history.recent().last(std::min(most, history.recent().size()));
  const auto lesson = [this](const Cell& cell) { return TrainingCell{cell.id, confidence_of(cell)}; };
  out.clear();
  if (teaches_ && !teaches_(user)) return;
  // Beyond the history cap, any cells will do: sorting a robot's would take too long.
  history.for_older_cells(most - newest.size(), cells_.rules(), [&](const Cell& cell) { out.push_back(lesson(cell)); });
  out.resize(out.size() + newest.size());
  std::ranges::transform(newest, out.end() - newest.size(), lesson);
}

}  // namespace freshet
