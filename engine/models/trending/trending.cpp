#include "engine/models/trending/trending.h"

#include <cmath>

namespace freshet {
namespace {

constexpr std::size_t kNewcomers = 8;
// Each half-life is judged by the DCG of a list of this length, over about the last thousand new users.
constexpr std::size_t kJudgedLength = 20;
constexpr double kGainKept = 0.999;
constexpr DecayedCounts::HalfLives kHalfLives = {10 * kMinute, 2 * kHour, kDay, 10 * kDay, 120 * kDay};

std::optional<std::size_t> count_nearest_to(Time half_life) {
  if (half_life == 0) return std::nullopt;
  const auto distance = [half_life](Time other) {
    return std::abs(std::log(static_cast<double>(other) / static_cast<double>(half_life)));
  };
  return std::ranges::min_element(kHalfLives, {}, distance) - kHalfLives.begin();
}

DecayedCounts::HalfLives half_lives_with(Time half_life) {
  DecayedCounts::HalfLives half_lives = kHalfLives;
  if (const std::optional<std::size_t> count = count_nearest_to(half_life)) half_lives[*count] = half_life;
  return half_lives;
}

}  // namespace

Trending::Trending(const Cells& cells, Time half_life, Tables& tables, bool discard_stored)
    : cells_(cells),
      fixed_count_(count_nearest_to(half_life)),
      everyone_(cells, half_lives_with(half_life), tables, {TableTag::kVotes, TableTag::kVotesMeta}, discard_stored,
                votes_of_users_with(1)),
      established_(cells, half_lives_with(half_life), tables,
                   {TableTag::kEstablishedVotes, TableTag::kEstablishedVotesMeta}, discard_stored,
                   votes_of_users_with(2)),
      meta_(tables, TableTag::kTrendingMeta, [this](ByteWriter& out) {
        out.put(gains_);
        out.put_all(newcomers_);
      }) {
  if (discard_stored) return;
  meta_.load([this](ByteReader& in) {
    in.get(gains_);
    in.get_all(newcomers_);
  });
}

DecayedCounts::ReadVotes Trending::votes_of_users_with(std::size_t least_cells) const {
  return [&cells = cells_, least_cells](ItemId item, const std::function<void(Time)>& visit) {
    CellScratch scratch;
    cells.for_each_user_of(item, scratch, [&](UserId, const User& user) {
      const Cell cell = *user.history.cell(item, cells.rules());
      if (!cell.disliked() && user.history.cell_count() >= least_cells) visit(cell.time);
    });
  };
}

void Trending::apply(const Delta& delta) {
  for (DecayedCounts* counts : {&everyone_, &established_}) {
    counts->grow();
    for (const CellChange& change : delta.cells) prefetch_line(&(*counts)[change.item]);
    for (const ItemId item : delta.eligibility) counts->touch(item);
  }
  for (const CellChange& change : delta.cells) {
    count(change);
    const bool is_first = !change.before && change.user_cells == 1 && !change.after->disliked();
    if (is_first && !change.is_late && !delta.is_rebuild) note_first_choice(change.item);
  }
}

void Trending::count(const CellChange& change) {
  const std::optional<Cell>&before = change.before, &after = change.after;
  if (after && !after->disliked()) everyone_.count(change.item, after->time, +1, change.present);
  if (before && !before->disliked()) everyone_.count(change.item, before->time, -1, change.present);
  if (after && change.user_cells > 1) count_established(*after, +1, change.present);
  if (before && change.user_cells + (after ? 0 : 1) > 1) count_established(*before, -1, change.present);
  if (change.other) count_established(*change.other, after ? +1 : -1, change.present);
}

void Trending::count_established(const Cell& cell, int sign, Time present) {
  if (cell.disliked()) return;
  const bool was_unknown = established_[cell.id].empty();
  established_.count(cell.id, cell.time, sign, present);
  if (established_[cell.id].empty()) std::erase(newcomers_, cell.id);
  if (!was_unknown) return;
  newcomers_.push_back(cell.id);
  std::ranges::stable_sort(newcomers_, {}, [this](ItemId item) { return established_[item].first; });
  if (newcomers_.size() > kNewcomers) newcomers_.erase(newcomers_.begin());
}

void Trending::note_first_choice(ItemId item) {
  has_new_users_ = true;
  for (std::size_t count = 0; count < gains_.size(); ++count) {
    const auto leaders = everyone_.leaders(count),
               top = leaders.first(std::min<std::size_t>(kJudgedLength, leaders.size()));
    const auto found = std::ranges::find(top, item, &DecayedCounts::Entry::id);
    gains_[count] = kGainKept * gains_[count] + (found == top.end() ? 0 : 1 / std::log2(2 + (found - top.begin())));
  }
}

std::size_t Trending::best_count() const {
  return fixed_count_.value_or(std::ranges::max_element(gains_) - gains_.begin());
}

Steps Trending::update(const Budget& /*budget*/) {
  if (std::exchange(has_new_users_, false)) everyone_.update();
  established_.update();
  co_return;
}

void Trending::end_round(const RoundChanges& /*changes*/) { everyone_.update(); }

void Trending::verify(std::vector<std::string>& differences, const ReportProgress& /*progress*/) {
  const Catalog& catalog = cells_.catalog();
  std::vector<std::int64_t> established(catalog.size());
  cells_.for_each_user([&](UserId, const User& user) {
    if (user.history.cell_count() < 2) return;
    user.history.for_each_cell(cells_.rules(),
                               [&](const Cell& cell) { established[cell.id] += cell.disliked() ? 0 : 1; });
  });
  for (ItemId item = 0; item < catalog.size(); ++item) {
    if (everyone_[item].votes != catalog.totals(item).users || established_[item].votes != established[item])
      differences.push_back("the votes for item " + std::string(catalog.name(item)) + " differ");
  }
}

}  // namespace freshet
