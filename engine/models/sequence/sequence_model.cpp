#include "engine/models/sequence/sequence_model.h"

#include <cmath>
#include <numeric>

namespace freshet {
namespace {

constexpr std::size_t kExamplesPerBatch = 32, kDrawsOfEachKind = 16;
constexpr std::size_t kMostPlanned = 16'384, kFewestBeside = 64;
// The sample is even over this many choices, and from then on favours about this many of the newest.
constexpr std::size_t kSampledChoices = 1 << 14;
constexpr double kUsersOfARareItem = 40;
constexpr std::uint64_t kSampleHorizon = 1 << 20;

}  // namespace

SequenceModel::SequenceModel(const SequenceSettings& settings, const Cells& cells, Tables& tables, Workers& workers)
    : settings_(settings),
      cells_(cells),
      tables_(tables),
      has_threads_(workers.count() > 1),
      network_(settings),
      rows_(tables, TableTag::kSequenceRows),
      record_(tables, TableTag::kSequenceMeta, [this](ByteWriter& out) {
        network_.write(out);
        out.put(random_);
        out.put(choices_seen_);
        out.put_all(sample_);
      }) {
  record_.load([this](ByteReader& in) {
    is_fresh_ = !network_.read(in);
    if (is_fresh_) return;
    in.get(random_);
    in.get(choices_seen_);
    in.get_all(sample_);
  });
  rows_.open(is_fresh_);
}

void SequenceModel::discard_stored(Tables& tables) {
  for (const TableTag tag : {TableTag::kSequenceRows, TableTag::kSequenceMeta}) tables.discard_stored(tag);
}

void SequenceModel::apply(const Delta& delta) {
  if (delta.is_rebuild) return;
  for (const CellChange& change : delta.cells) {
    if (change.after && change.user_cells > 1 && (!change.before || change.after->time > change.before->time))
      noted_.push_back({change.user, change.item});
  }
}

float* SequenceModel::edit_row(ItemId item) {
  std::vector<float>& row = rows_.edit(item).values;
  if (row.empty()) row = network_.new_row(random_);
  return row.data();
}

// A robot's teaches nothing.
std::span<const Cell> SequenceModel::history_of(UserId user) {
  const History& history = cells_.peek_user(user, scratch_).history;
  return history.cell_count() > kMostCellsOfAPerson ? std::span<const Cell>() : history.recent();
}

void SequenceModel::plan_choice(const Choice& choice) {
  const std::span<const Cell> cells = history_of(choice.user);
  const auto found =
      std::find_if(cells.rbegin(), cells.rend(), [&choice](const Cell& cell) { return cell.id == choice.item; });
  if (found != cells.rend()) plan_example(cells, cells.rend() - found - 1);
}

void SequenceModel::plan_example(std::span<const Cell> cells, std::size_t at) {
  if (!cells_.shows_interest(cells[at])) return;
  const std::size_t first = plan_.contexts.size();
  const auto add = [&](const Cell& cell) {
    if (cell.id == cells[at].id || !cells_.shows_interest(cell)) return;
    const float* const only_read =
        plan_.contexts.size() - first < SequenceNetwork::kNearestMoved ? nullptr : row_of(cell.id);
    plan_.contexts.push_back(only_read != nullptr ? const_cast<float*>(only_read) : edit_row(cell.id));
  };
  // Cells of one time stand in the order of their ids, which says nothing. They count only where none is earlier.
  const auto tied = at > 0 && cells[at - 1].time < cells[at].time
                        ? cells.begin() + at
                        : std::ranges::lower_bound(cells, cells[at].time, {}, &Cell::time);
  for (auto cell = tied; cell != cells.begin() && plan_.contexts.size() - first < SequenceNetwork::kContext;)
    add(*--cell);
  const std::size_t others =
      tied == cells.begin() ? std::ranges::upper_bound(cells, cells[at].time, {}, &Cell::time) - tied - 1 : 0;
  for (std::size_t left = std::min(others, SequenceNetwork::kContext / 2); left > 0; --left)
    add(tied[random_.below(others + 1)]);
  if (plan_.contexts.size() == first) return;
  plan_.examples.push_back(
      {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(plan_.contexts.size() - first)});
  batch_items_.push_back(cells[at].id);
  if (batch_items_.size() == kExamplesPerBatch) close_batch();
}

// Half the negatives are drawn evenly, and half as often as they are chosen.
void SequenceModel::close_batch() {
  if (batch_items_.empty()) return;
  const Catalog& catalog = cells_.catalog();
  const std::size_t examples = batch_items_.size();
  for (std::size_t draw = 0; draw < 2 * kDrawsOfEachKind; ++draw) {
    const ItemId item =
        draw % 2 == 0 || sample_.empty() ? random_.below(rows_.size()) : sample_[random_.below(sample_.size())];
    if (row_of(item) != nullptr && catalog.totals(item).users > 0) batch_items_.push_back(item);
  }
  const float per_user = static_cast<float>(examples + kDrawsOfEachKind) / static_cast<float>(cells_.live_cells());
  const float even = static_cast<float>(kDrawsOfEachKind) / static_cast<float>(rows_.size());
  for (const ItemId item : batch_items_)
    plan_.targets.push_back(
        {edit_row(item), std::log(per_user * static_cast<float>(catalog.totals(item).users) + even)});
  plan_.batches.push_back({static_cast<std::uint32_t>(examples), static_cast<std::uint32_t>(batch_items_.size())});
  batch_items_.clear();
}

// The plan points only into the rows, which no other model and no trimming touches.
void SequenceModel::learn_planned(bool beside) {
  close_batch();
  const auto learn = [this] {
    network_.learn(plan_);
    plan_.batches.clear();
    plan_.examples.clear();
    plan_.contexts.clear();
    plan_.targets.clear();
  };
  if (beside && has_threads_ && plan_.examples.size() >= kFewestBeside) {
    learning_ = std::async(std::launch::async, learn);
  } else {
    learn();
  }
}

void SequenceModel::join() {
  if (learning_.valid()) learning_.get();
}

void SequenceModel::update(Pace /*pace*/) {
  rows_.grow(cells_.catalog().size());
  for (const Choice& choice : noted_) {
    if (plan_.examples.size() >= kMostPlanned) learn_planned(false);
    plan_choice(choice);
    const std::size_t place =
        ++choices_seen_ <= kSampledChoices ? sample_.size() : random_.below(std::min(choices_seen_, kSampleHorizon));
    if (place < kSampledChoices) (place == sample_.size() ? sample_.emplace_back() : sample_[place]) = choice.item;
    // Where items have few users, each must be seen again as the others' vectors take shape.
    const double rarity = kUsersOfARareItem / (kUsersOfARareItem + cells_.catalog().totals(choice.item).users);
    for (auto left = static_cast<std::size_t>(static_cast<double>(settings_.replay) * rarity + random_.unit());
         left > 0; --left) {
      const std::span<const Cell> cells = history_of(random_.below(cells_.user_count()));
      if (cells.size() > 1) plan_example(cells, 1 + random_.below(cells.size() - 1));
    }
  }
  noted_.clear();
  learn_planned(true);
}

void SequenceModel::train(std::size_t epochs, const ReportProgress& progress) {
  rows_.grow(cells_.catalog().size());
  const UserId users = cells_.user_count();
  // Each pass takes a few of every user's cells at a time, so that a batch is of many users.
  const std::size_t laps =
      std::clamp<std::size_t>(cells_.live_cells() / std::max<std::size_t>(1, cells_.live_users()), 1, 64);
  for (std::size_t lap = 0; lap < epochs * laps && users > 0; ++lap) {
    plan_.pace = static_cast<float>(
        std::min(1.0, 0.1 + 2 * (1 - static_cast<double>(lap) / static_cast<double>(epochs * laps))));
    std::uint64_t user = random_.below(users), stride = 0;
    while (std::gcd(stride, std::uint64_t{users}) != 1) stride = 1 + random_.below(users);
    for (UserId done = 0; done < users; ++done, user = (user + stride) % users) {
      const std::span<const Cell> cells = history_of(static_cast<UserId>(user));
      // The newest come last, since they are most like what is asked next.
      for (std::size_t at = cells.size() * (lap % laps) / laps; at < cells.size() * (lap % laps + 1) / laps; ++at) {
        plan_example(cells, at);
        if (is_fresh_ && lap < laps && sample_.size() < kSampledChoices) sample_.push_back(cells[at].id);
      }
      if (plan_.examples.size() < kMostPlanned) continue;
      learn_planned(false);
      tables_.trim();
    }
    learn_planned(false);
    if (progress) progress("training the sequence model", lap + 1, epochs * laps);
  }
  choices_seen_ = std::max<std::uint64_t>(choices_seen_, sample_.size());
  plan_.pace = 1;
  is_fresh_ = false;
}

void SequenceModel::end_round(const RoundChanges& changes) {
  for (const ItemId item : changes.deserted_items) {
    if (row_of(item) != nullptr && cells_.catalog().totals(item).users == 0) rows_.edit(item) = {};
  }
}

void SequenceModel::verify(std::vector<std::string>& differences, const ReportProgress& /*progress*/) {
  for (ItemId item = 0; item < rows_.size(); ++item) {
    if (row_of(item) != nullptr && (item >= cells_.catalog().size() || cells_.catalog().totals(item).users == 0))
      differences.push_back("a sequence vector outlasts its item's cells");
  }
}

}  // namespace freshet
