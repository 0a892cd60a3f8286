#include "engine/models/sequence/sequence_model.h"

#include <cmath>

#include "engine/base/annealing.h"
#include "engine/base/interruption.h"

namespace freshet {
namespace {

constexpr std::size_t kExamplesPerBatch = 48;
static_assert(kExamplesPerBatch + SequenceSettings::kMostNegatives <= SequenceNetwork::kMostTargets);
// A plan may grow to this many 4-byte words. That is enough for a large round, which can then be learned in the
// background while the other models update.
constexpr std::size_t kMostPlanned = 4'000'000;
constexpr std::size_t kFewestBeside = 64, kExamplesBetweenTrims = 16'384;
// If the users do not fit in the cache, replays are drawn from a window that slides over them, to limit disk reads.
constexpr std::uint64_t kReplayWindow = 1 << 14, kChoicesPerMove = 4;
// The reservoir holds this many choices. It samples uniformly up to kSampleHorizon choices, and then favours the
// newest.
constexpr std::size_t kSampledChoices = 1 << 14;
constexpr double kUsersOfARareItem = 40;
constexpr std::uint64_t kSampleHorizon = 1 << 20;
// Stored rows are passed to the scorer this many at a time, which bounds the memory for their copies.
constexpr ItemId kRowsLoadedTogether = 1024;
// An epoch is split into laps. Each lap reads every user again, so their number is limited.
constexpr std::size_t kMostLaps = 64;

}  // namespace

void SequenceModel::Plan::clear() {
  batches.clear();
  context_sizes.clear();
  contexts.clear();
  targets.clear();
  draws.clear();
  done = {};
}

SequenceModel::SequenceModel(const SequenceSettings& settings, const Cells& cells, Tables& tables, Workers& workers)
    : settings_(settings),
      cells_(cells),
      network_(settings),
      scorer_(settings),
      rows_(tables, TableTag::kSequenceRows),
      record_(tables, TableTag::kSequenceMeta,
              [this](ByteWriter& out) {
                network_.write(out);
                out.put(random_);
                out.put(choices_seen_);
                out.put_all(sample_);
              }),
      learning_(workers) {
  record_.load([this](ByteReader& in) {
    is_fresh_ = !network_.read(in);
    if (is_fresh_) return;
    in.get(random_);
    in.get(choices_seen_);
    in.get_all(sample_);
  });
  rows_.open(is_fresh_);
  grow();
  for (ItemId item = 0; item < rows_.size(); ++item) {
    if (has_row(item)) scorer_.add_to(learned_, item, rows_[item].values.data());
    if (item % kRowsLoadedTogether == 0 || item + 1 == rows_.size()) scorer_.adopt(learned_, network_);
  }
}

void SequenceModel::grow() {
  rows_.grow(cells_.catalog().size());
  scorer_.grow(rows_.size());
  is_taken_.reset(rows_.size());
}

bool SequenceModel::is_stored(const Store& store) {
  std::string bytes;
  return store.get(prefix_of(TableTag::kSequenceMeta), bytes);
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

void SequenceModel::take_row(ItemId item) {
  if (is_taken_.contains(item)) return;
  is_taken_.insert(item);
  taken_.push_back(item);
  AlignedFloats& row = rows_.edit(item).values;
  if (row.empty()) row = network_.new_row(random_);
}

// Returns no cells for a bot, whose history says nothing about what people choose next.
std::span<const Cell> SequenceModel::history_of(UserId user) {
  const History& history = cells_.peek_user(user, scratch_).history;
  return history.cell_count() > kMostCellsOfAPerson ? std::span<const Cell>() : history.recent();
}

void SequenceModel::plan_choice(const Choice& choice) {
  const std::span<const Cell> cells = history_of(choice.user);
  if (choice.item == kNoId) {
    if (cells.size() < 2) return;
    // Replays lean to a user's newest choices, which are most like the choice that will be asked for.
    const double chance = random_.unit();
    const auto age = static_cast<std::size_t>(chance * chance * chance * static_cast<double>(cells.size() - 1));
    plan_example(cells, cells.size() - 1 - age);
    return;
  }
  const auto found =
      std::find_if(cells.rbegin(), cells.rend(), [&choice](const Cell& cell) { return cell.id == choice.item; });
  if (found != cells.rend()) plan_example(cells, cells.rend() - found - 1);
}

void SequenceModel::plan_example(std::span<const Cell> cells, std::size_t at) {
  if (!cells_.shows_interest(cells[at])) return;
  std::array<ItemId, SequenceSettings::kLongestContext> context;
  std::size_t size = 0;
  const auto add = [&](const Cell& cell) {
    if (cell.id != cells[at].id && cells_.shows_interest(cell)) context[size++] = cell.id;
  };
  // Cells with the same time are sorted by item id, which says nothing about their real order. So they serve as context
  // only if the user has no earlier cell.
  const auto tied = at > 0 && cells[at - 1].time < cells[at].time
                        ? cells.begin() + at
                        : std::ranges::lower_bound(cells, cells[at].time, {}, &Cell::time);
  for (auto cell = tied; cell != cells.begin() && size < settings_.context;) add(*--cell);
  const std::size_t others =
      tied == cells.begin() ? std::ranges::upper_bound(cells, cells[at].time, {}, &Cell::time) - tied - 1 : 0;
  for (std::size_t left = std::min(others, settings_.context / 2); left > 0; --left)
    add(tied[random_.below(others + 1)]);
  if (size == 0) return;
  for (const ItemId item : std::span(context).first(std::min(size, network_.trained_context_size())))
    prefetch_line(&rows_[item]);
  for (std::size_t place = 0; place < size; ++place) {
    if (!is_taken_.contains(context[place]) &&
        (place < network_.trained_context_size() || !scorer_.knows(context[place])))
      take_row(context[place]);
  }
  plan_.context_sizes.push_back(static_cast<std::uint8_t>(size));
  plan_.contexts.insert(plan_.contexts.end(), context.begin(), context.begin() + size);
  plan_.targets.push_back(cells[at].id);
  if (++open_examples_ == kExamplesPerBatch) close_batch();
}

// Samples the batch's negatives: half uniformly, and half in proportion to popularity.
void SequenceModel::close_batch() {
  if (open_examples_ == 0) return;
  const std::size_t draws = settings_.negatives / 2;
  const Catalog& catalog = cells_.catalog();
  const std::size_t examples = std::exchange(open_examples_, 0), first = plan_.draws.size();
  const std::size_t first_drawn = plan_.targets.size();
  for (std::size_t draw = 0; draw < 2 * draws; ++draw) {
    const ItemId item =
        draw % 2 == 0 || sample_.empty() ? random_.below(rows_.size()) : sample_[random_.below(sample_.size())];
    if (item >= catalog.size()) continue;
    prefetch_line(&catalog.totals(item));
    prefetch_line(&rows_[item]);
    plan_.targets.push_back(item);
  }
  const auto is_unfit = [&](ItemId item) { return catalog.totals(item).users == 0 || !has_row(item); };
  plan_.targets.erase(std::remove_if(plan_.targets.begin() + first_drawn, plan_.targets.end(), is_unfit),
                      plan_.targets.end());
  const float per_user = static_cast<float>(examples + draws) / static_cast<float>(cells_.live_cells());
  const float even = static_cast<float>(draws) / static_cast<float>(rows_.size());
  for (const ItemId item : std::span(plan_.targets).subspan(first)) {
    take_row(item);
    plan_.draws.push_back(per_user * static_cast<float>(catalog.totals(item).users) + even);
  }
  plan_.batches.push_back(
      {static_cast<std::uint32_t>(examples), static_cast<std::uint32_t>(plan_.targets.size() - first)});
}

void SequenceModel::start_learning() {
  close_batch();
  learning_.start_in_slices([this] { return learn_slice(); }, plan_.examples() >= kFewestBeside);
}

// This may run in the background. It changes only the rows in `taken_`, which no other model, checkpoint or trim reads
// meanwhile.
bool SequenceModel::learn_slice() {
  if (plan_.done.batches < plan_.batches.size()) {
    learn_next_batch();
    return true;
  }
  for (std::size_t at = 0; at < taken_.size(); ++at) {
    prefetch_line(&rows_[taken_[std::min(at + kLookAhead, taken_.size() - 1)]]);
    prefetch_all(rows_[taken_[std::min(at + 4, taken_.size() - 1)]].values);
    scorer_.add_to(learned_, taken_[at], rows_[taken_[at]].values.data());
  }
  return false;
}

void SequenceModel::learn_next_batch() {
  const auto row_of = [this](ItemId item) { return const_cast<float*>(rows_[item].values.data()); };
  Plan::Progress& done = plan_.done;
  const Plan::Batch planned = plan_.batches[done.batches++];
  std::uint32_t rows = 0;
  batch_.examples.resize(planned.examples);
  for (SequenceNetwork::Batch::Example& example : batch_.examples) {
    example = {rows, plan_.context_sizes[done.examples++]};
    rows += example.size;
  }
  batch_.contexts.resize(rows);
  for (float*& row : batch_.contexts) row = row_of(plan_.contexts[done.contexts++]);
  batch_.targets.resize(planned.targets);
  for (SequenceNetwork::Batch::Target& each : batch_.targets) {
    each = {row_of(plan_.targets[done.targets]), plan_.draws[done.targets]};
    ++done.targets;
  }
  network_.learn(batch_);
}

void SequenceModel::finish_learning() {
  learning_.join();
  if (taken_.empty()) return;
  scorer_.adopt(learned_, network_);
  plan_.clear();
  taken_.clear();
  is_taken_.reset(rows_.size());
}

void SequenceModel::learn_now() {
  start_learning();
  finish_learning();
}

bool SequenceModel::is_plan_full() const {
  return open_examples_ == 0 && plan_.contexts.size() + 2 * plan_.targets.size() >= kMostPlanned;
}

UserId SequenceModel::user_to_replay(const Budget& budget) {
  const UserId users = cells_.user_count();
  if (!budget.has_many_users) return random_.below(users);
  return static_cast<UserId>((choices_seen_ / kChoicesPerMove + random_.below(kReplayWindow)) % users);
}

Steps SequenceModel::update(const Budget& budget) {
  finish_learning();
  grow();
  for (const Choice& choice : noted_) {
    drawn_.push_back(choice);
    const std::size_t place =
        ++choices_seen_ <= kSampledChoices ? sample_.size() : random_.below(std::min(choices_seen_, kSampleHorizon));
    if (place < kSampledChoices) (place == sample_.size() ? sample_.emplace_back() : sample_[place]) = choice.item;
    // Rare items trigger more replays, because each must be seen again as the other items' vectors take shape.
    const double rarity = kUsersOfARareItem / (kUsersOfARareItem + cells_.catalog().totals(choice.item).users);
    for (auto left = static_cast<std::size_t>(static_cast<double>(settings_.replay) * rarity + random_.unit());
         left > 0; --left)
      drawn_.push_back({user_to_replay(budget), kNoId});
  }
  for (std::size_t at = 0; at < drawn_.size(); ++at) {
    if (at % kLookAhead == 0) cells_.prefetch_users(FewIds(drawn_, at, &Choice::user));
    if (is_plan_full()) learn_now();
    plan_choice(drawn_[at]);
  }
  drawn_.clear();
  noted_.clear();
  start_learning();
  // A few examples are learned in this thread, so their results can be used at once.
  if (plan_.examples() < kFewestBeside) finish_learning();
  co_return;
}

Steps SequenceModel::train(std::size_t epochs, const ReportProgress& progress) {
  finish_learning();
  grow();
  const UserId users = cells_.user_count();
  // Each lap takes only a few cells from every user, so that a batch mixes many users.
  const std::size_t laps =
      std::clamp<std::size_t>(cells_.live_cells() / std::max<std::size_t>(1, cells_.live_users()), 1, kMostLaps);
  for (std::size_t lap = 0; lap < epochs * laps && users > 0; ++lap) {
    batch_.rate_scale = annealed_pace(static_cast<double>(lap) / static_cast<double>(epochs * laps));
    std::uint64_t user = random_.below(users);
    const std::uint64_t stride = stride_through(users, random_);
    for (UserId done = 0; done < users; ++done, user = (user + stride) % users) {
      const std::span<const Cell> cells = history_of(static_cast<UserId>(user));
      Interruption::poll(cells.size());
      // The newest cells come last, because they are most like what the model will be asked to predict.
      for (std::size_t at = cells.size() * (lap % laps) / laps; at < cells.size() * (lap % laps + 1) / laps; ++at) {
        plan_example(cells, at);
        if (is_fresh_ && lap < laps && sample_.size() < kSampledChoices) sample_.push_back(cells[at].id);
      }
      if (plan_.examples() < kExamplesBetweenTrims) continue;
      learn_now();
      co_yield Pause::kTrim;
    }
    learn_now();
    if (progress) progress("training the sequence model", lap + 1, epochs * laps);
  }
  choices_seen_ = std::max<std::uint64_t>(choices_seen_, sample_.size());
  batch_.rate_scale = 1;
  is_fresh_ = false;
}

void SequenceModel::end_round(const RoundChanges& changes) {
  if (!changes.items_without_users.empty()) finish_learning();
  for (const ItemId item : changes.items_without_users) {
    if (!has_row(item) || cells_.catalog().totals(item).users > 0) continue;
    rows_.edit(item) = {};
    scorer_.forget(item);
  }
}

void SequenceModel::verify(std::vector<std::string>& differences, const ReportProgress& /*progress*/) {
  for (ItemId item = 0; item < rows_.size(); ++item) {
    if ((has_row(item) || scorer_.knows(item)) &&
        (item >= cells_.catalog().size() || cells_.catalog().totals(item).users == 0))
      differences.push_back("a sequence vector outlasts its item's cells");
  }
}

}  // namespace freshet
