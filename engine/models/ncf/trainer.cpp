#include "engine/models/ncf/trainer.h"

#include "engine/base/annealing.h"

namespace freshet::neural {
namespace {

// Online training reads only this many of a user's newest cells, which bounds the work for an event. It replays them,
// and never draws their items as negatives.
constexpr std::size_t kReplayedHistory = 1024;
constexpr std::size_t kReservoirSize = 1 << 14;
// The reservoir samples events uniformly up to this many. After that it favours roughly the newest this many.
constexpr std::uint64_t kReservoirHorizon = 1 << 20;
// Fetching a user costs as much as learning several cells, so each fetch replays up to this many.
constexpr std::size_t kCellsPerVisit = 32;
// A round's examples are sorted by user in chunks of this size, so that a long round stays roughly in time order.
constexpr std::size_t kSortedEvents = 1 << 14;
constexpr std::size_t kFewestSamplesWorthAThread = 8192;

}  // namespace

Steps Trainer::learn(std::span<const Example> examples, Workers::Job* job) {
  std::size_t users = 0;
  for (const Example& example : examples) plan_.slot_for(example.item);
  for (std::size_t first = 0; first < examples.size(); first += kSortedEvents) {
    by_user_.clear();
    for (const Example& example : examples.subspan(first, std::min(kSortedEvents, examples.size() - first))) {
      if (example.confidence <= 0) continue;
      by_user_.push_back(example);
      remember(example.user);
    }
    sort_by(by_user_, [](const Example& e) { return sort_key(e.user, e.item, e.confidence); });
    for (auto begin = by_user_.begin(), expected = begin; begin != by_user_.end();) {
      if (begin >= expected) expected = begin + look_ahead(few_from(by_user_, begin - by_user_.begin()));
      const auto end = std::find_if(begin, by_user_.end(), [&](const Example& e) { return e.user != begin->user; });
      learn_user({begin, end});
      replay_other_users(begin->user);
      begin = end;
      if (plan_.is_full()) plan_.run({}, 1);
      if (++users % kTurnsBetweenTrims == 0) co_yield Pause::kTrim;
    }
  }
  if (job != nullptr && plan_.samples() >= kFewestSamplesWorthAThread) {
    job->start([this] { plan_.descend({}, 1); }, true);
  } else {
    plan_.run({}, 1);
  }
}

std::size_t Trainer::look_ahead(std::span<const Example> few) const {
  const FewIds users(few, 0, &Example::user);
  data_.expect(users);
  model_.prefetch_users(users);
  return few.size();
}

void Trainer::remember(UserId user) {
  ++events_;
  if (reservoir_.size() < kReservoirSize) {
    reservoir_.push_back(user);
  } else if (const auto place = model_.random.below(std::min(events_, kReservoirHorizon)); place < kReservoirSize) {
    reservoir_[place] = user;
  }
}

// Two thirds of an event's replays come from the same user, so that the user's vector fits their history under the
// current item vectors. The draws favour the newest cells, which predict the next choice best and have been replayed
// least.
void Trainer::learn_user(std::span<const Example> examples) {
  const UserId user = examples[0].user;
  const std::size_t cells = plan_.open_user(user, kReplayedHistory);
  const std::size_t others = model_.settings.replay / 3, own = std::min(model_.settings.replay - others, cells);
  for (const Example& example : examples) {
    drawn_.push_back({example.item, example.confidence});
    for (std::size_t left = own; left > 0; --left) {
      const double chance = model_.random.unit();
      drawn_ages_.push_back(static_cast<std::uint32_t>(chance * chance * static_cast<double>(cells)));
    }
    replays_owed_ += static_cast<std::int64_t>(others);
    if (drawn_ages_.size() >= kCellsPerVisit) plan_drawn(user);
  }
  plan_drawn(user);
}

void Trainer::replay_other_users(UserId newest) {
  while (replays_owed_ > 0) {
    UserId& user = reservoir_[model_.random.below(reservoir_.size())];
    const std::size_t cells = plan_.open_user(user, kReplayedHistory);
    drawn_ages_.resize(std::min(cells, kCellsPerVisit));
    for (std::uint32_t& age : drawn_ages_) age = model_.random.below(cells);
    replays_owed_ -= static_cast<std::int64_t>(std::max(drawn_ages_.size(), kCellsPerVisit / 2));
    plan_drawn(user);
    if (cells == 0) user = newest;
  }
}

void Trainer::plan_drawn(UserId user) {
  data_.add_cells(user, drawn_ages_, drawn_);
  std::erase_if(drawn_, [](TrainingCell cell) { return cell.confidence <= 0; });
  plan_.add(drawn_);
  drawn_.clear();
  drawn_ages_.clear();
}

Steps Trainer::train(std::size_t epochs, bool halves_apart, const ReportEpoch& report) {
  for (ItemId item = 0; item < data_.item_count(); ++item) {
    if (data_.item_users(item) > 0) plan_.slot_for(item);
  }
  const UserId users = data_.user_count();
  if (users == 0) co_return;
  const bool fills_reservoir = events_ == 0;
  for (std::size_t epoch = 0; epoch < epochs; ++epoch) {
    EpochReport status{epoch + 1, 0, users};
    double loss = 0;
    const auto run = [&] {
      const double done = (static_cast<double>(epoch) + 1.0 * status.users_done / users) / static_cast<double>(epochs);
      const TrainingPlan::Outcome outcome =
          plan_.run({.loss = report != nullptr, .halves_apart = halves_apart}, annealed_pace(done));
      status.samples += outcome.samples;
      loss += halves_apart ? outcome.loss / 2 : outcome.loss;
      status.loss = loss / static_cast<double>(std::max<std::uint64_t>(status.samples, 1));
      if (report) report(status);
      return Pause::kTrim;
    };
    std::uint64_t user = model_.random.below(users);
    const std::uint64_t stride = stride_through(users, model_.random);
    for (; status.users_done < users; ++status.users_done, user = (user + stride) % users) {
      if (plan_.is_full()) co_yield run();
      if ((status.users_done + 1) % kTurnsBetweenTrims == 0) co_yield Pause::kTrim;
      std::span<TrainingCell> cells = plan_.open_whole_user(static_cast<UserId>(user));
      shuffle(cells, model_.random);
      if (fills_reservoir && epoch == 0) {
        for (std::size_t left = cells.size(); left > 0; --left) remember(static_cast<UserId>(user));
      }
      while (!cells.empty()) {
        if (plan_.is_full()) co_yield run();
        const std::size_t count = std::min(cells.size(), kCellsPerVisit);
        plan_.add(cells.first(count));
        cells = cells.subspan(count);
      }
    }
    co_yield run();
  }
}

void Trainer::write(ByteWriter& out) const {
  out.put(events_);
  out.put(replays_owed_);
  out.put_all(reservoir_);
}

void Trainer::read(ByteReader& in) {
  in.get(events_);
  in.get(replays_owed_);
  in.get_all(reservoir_);
}

std::size_t Trainer::heap_size() const { return heap_bytes(reservoir_) + heap_bytes(by_user_) + plan_.heap_size(); }

}  // namespace freshet::neural
