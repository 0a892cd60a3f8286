#include "engine/models/ncf/ncf_learner.h"

#include "engine/base/check.h"

namespace freshet {

NcfLearner::NcfLearner(const NcfSettings& settings, Cells& cells, Tables& tables, Workers& workers)
    : cells_(cells), ncf_(settings, tables, *this), descending_(workers) {
  ncf_.grow(NcfLearner::item_count());
}

void NcfLearner::apply(const Delta& delta) {
  if (delta.is_rebuild) return;
  // Forget an erased user's vector even if the user has new events later in the round.
  for (const UserId user : delta.erased) ncf_.forget_user(user);
  for (const CellChange& change : delta.cells) {
    const std::optional<Cell>&before = change.before, &after = change.after;
    // A cell that only lost events to expiry or a delete has nothing new to teach.
    if (after && (!before || after->time > before->time || after->rated()))
      changed_.push_back({*after, change.user, std::exchange(last_change_[change.user], changed_.size() + 1)});
    any_ended_ = any_ended_ || (before && (!after || after->disliked()));
  }
}

void NcfLearner::take(Change& change) {
  const UserId user = std::exchange(change.user, kNoId);
  const std::optional<Cell> now =
      any_ended_ ? cells_.user(user).history.cell(change.cell.id, cells_.rules()) : change.cell;
  if (now && confidence_of(*now) > 0) examples_.push_back({user, now->id, confidence_of(*now)});
}

Steps NcfLearner::learn(Workers::Job* job) {
  ncf_.grow(item_count());
  co_yield ncf_.learn(examples_, job);
  examples_.clear();
}

Steps NcfLearner::update(const Budget& budget) {
  if (!budget.learns) co_return;
  for (std::size_t at = 0; at < changed_.size(); ++at) {
    if (changed_[at].user != kNoId) take(changed_[at]);
    if (any_ended_ && (at + 1) % kTurnsBetweenTrims == 0) co_yield Pause::kTrim;
  }
  changed_.clear();
  last_change_.clear();
  any_ended_ = false;
  co_yield learn(&descending_);
}

void NcfLearner::join() {
  descending_.join();
  ncf_.finish_learning();
}

Steps NcfLearner::update_user(UserId user) {
  for (std::uint32_t at = std::exchange(last_change_[user], 0); at > 0; at = changed_[at - 1].previous)
    take(changed_[at - 1]);
  std::ranges::reverse(examples_);
  co_yield learn(nullptr);
}

void NcfLearner::end_round(const RoundChanges& changes) {
  FRESHET_CHECK(changed_.empty());
  for (const ItemId item : changes.items_without_users) {
    if (item_users(item) == 0) ncf_.forget_item(item);
  }
  ncf_.prepare_retrieval();
}

void NcfLearner::cells(UserId user, std::vector<TrainingCell>& out) {
  out.clear();
  if (!cells_.user_ids().contains(user)) return;
  cells_.user(user).history.for_each_cell(cells_.rules(), [&](const Cell& cell) {
    out.push_back({cell.id, confidence_of(cell)});
  });
}

std::size_t NcfLearner::mark_items(UserId user, std::size_t most, std::size_t size, IdMarks& marks) {
  const std::span<const Cell> recent =
      cells_.user_ids().contains(user) ? cells_.user(user).history.recent() : std::span<const Cell>();
  const std::span<const Cell> newest = recent.last(std::min(most, recent.size()));
  marks.assign(size, newest, &Cell::id);
  return newest.size();
}

void NcfLearner::add_cells(UserId user, std::span<const std::uint32_t> ages, std::vector<TrainingCell>& out) {
  if (ages.empty()) return;
  const std::span<const Cell> recent = cells_.user(user).history.recent();
  for (const std::uint32_t age : ages) prefetch_line(&recent[recent.size() - 1 - age]);
  std::ranges::transform(ages, std::back_inserter(out), [&](std::uint32_t age) {
    const Cell& cell = recent[recent.size() - 1 - age];
    return TrainingCell{cell.id, confidence_of(cell)};
  });
}

void NcfLearner::verify(std::vector<std::string>& differences, const ReportProgress& /*progress*/) {
  for (ItemId item = 0; item < item_count(); ++item) {
    if (item_users(item) == 0 && ncf_.knows(item))
      differences.push_back("the vector of item " + std::string(cells_.catalog().name(item)) + " outlasts its cells");
  }
}

}  // namespace freshet
