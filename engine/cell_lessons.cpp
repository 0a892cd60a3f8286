#include "engine/cell_lessons.h"

namespace freshet {

void CellLessons::note(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
  if (after) changed_.emplace_back(user, *after);
  if (before && (!after || after->disliked()) && !changed_.empty()) ended_after_[{user, before->id}] = changed_.size();
}

std::vector<Example> CellLessons::take_examples() {
  std::vector<Example> examples;
  for (std::size_t at = 0; at < changed_.size(); ++at) {
    const auto& [user, cell] = changed_[at];
    const auto ended = ended_after_.find({user, cell.id});
    if (confidence_of(cell) > 0 && (ended == ended_after_.end() || ended->second <= at))
      examples.push_back({user, cell.id, confidence_of(cell)});
  }
  changed_.clear();
  if (!ended_after_.empty()) ended_after_ = {};
  return examples;
}

void CellLessons::cells(UserId user, std::size_t most, std::vector<TrainingCell>& out) {
  const History& history = cells_.user(user).history;
  const std::span<const Cell> newest = history.recent().last(std::min(most, history.recent().size()));
  const auto lesson = [this](const Cell& cell) { return TrainingCell{cell.id, confidence_of(cell)}; };
  out.clear();
  // Beyond the history cap, any cells will do: sorting a robot's would take too long.
  history.for_older_cells(most - newest.size(), cells_.rules(), [&](const Cell& cell) { out.push_back(lesson(cell)); });
  out.resize(out.size() + newest.size());
  std::ranges::transform(newest, out.end() - newest.size(), lesson);
}

}  // namespace freshet
