#include "engine/cell_lessons.h"

namespace freshet {

void CellLessons::note(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after) {
  if (teaches_ && !teaches_(user)) return;
  // A cell that only lost events to expiry or a delete has nothing new to teach.
  if (after && (!before || after->time > before->time || after->rated()))
    changed_.push_back({*after, user, std::exchange(last_change_[user], changed_.size() + 1)});
  any_ended_ = any_ended_ || (before && (!after || after->disliked()));
}

std::vector<Example> CellLessons::take_examples(Tables& tables, UserId only) {
  std::vector<Example> examples;
  const auto take = [&](Change& change) {
    const UserId user = std::exchange(change.user, kNoId);
    const std::optional<Cell> now =
        any_ended_ ? cells_.user(user).history.cell(change.cell.id, cells_.rules()) : change.cell;
    if (now && confidence_of(*now) > 0) examples.push_back({user, now->id, confidence_of(*now)});
  };
  if (only != kNoId) {
    for (std::uint32_t at = std::exchange(last_change_[only], 0); at > 0; at = changed_[at - 1].previous)
      take(changed_[at - 1]);
    std::ranges::reverse(examples);
    return examples;
  }
  for (std::size_t at = 0; at < changed_.size(); ++at) {
    if (at % 256 == 255) tables.trim();
    if (changed_[at].user != kNoId) take(changed_[at]);
  }
  changed_.clear();
  last_change_.clear();
  any_ended_ = false;
  return examples;
}

void CellLessons::cells(UserId user, std::size_t most, std::vector<TrainingCell>& out) {
  out.clear();
  if (!cells_.user_ids().contains(user) || (teaches_ && !teaches_(user))) return;
  const History& history = cells_.user(user).history;
  const std::span<const Cell> newest = history.recent().last(std::min(most, history.recent().size()));
  const auto lesson = [this](const Cell& cell) { return TrainingCell{cell.id, confidence_of(cell)}; };
  // Beyond the history cap, any cells will do: sorting a robot's would take too long.
  history.for_older_cells(most - newest.size(), cells_.rules(), [&](const Cell& cell) { out.push_back(lesson(cell)); });
  out.resize(out.size() + newest.size());
  std::ranges::transform(newest, out.end() - newest.size(), lesson);
}

}  // namespace freshet
