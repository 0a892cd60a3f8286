#include "engine/driver/retraining.h"

#include "engine/base/random.h"
#include "engine/cells/user_events.h"

namespace freshet {
namespace {

constexpr std::uint64_t kFewestLateEvents = 200;
// A ranker that has learned this much from events in order has nothing to gain from a sample.
constexpr std::uint64_t kStepsOfATrainedRanker = 100'000;
constexpr std::size_t kMostSampleBytes = 192 * kMiB;
// The most memory that the second Learner takes for each fact, user and item.
constexpr std::size_t kBytesPerFact = 160, kBytesPerUser = 700, kBytesPerItem = 3500;
constexpr std::size_t kMostFacts = 400'000, kFactsPerStep = 128, kUsersPerStep = 256;

// The store of the second Learner, which holds everything in memory and takes no checkpoint.
class EmptyStore final : public Store {
 public:
  bool get(std::string_view, std::string&) const override { return false; }
  void scan(std::string_view, const Visit&) const override {}
  void stage(std::string_view, std::optional<std::string_view>) override {
    throw std::logic_error("nothing is evicted");
  }
  std::unique_ptr<Commit> begin_commit() override { throw std::logic_error("nothing is stored"); }
  void wait() override {}
  void purge() override {}
  bool purging() const override { return false; }
  void wait_for_purge() override {}
};

EngineSettings for_learning(EngineSettings settings) {
  settings.window = 0;
  settings.trains_ranker_only = true;
  settings.published_kinds = {ListKind::kRecommendations};
  settings.neighbor_pace = NeighborPace::kPaced;
  return settings;
}

}  // namespace

class Retraining::Pass {
 public:
  Pass(const View& view, Workers& workers, std::size_t memory_bytes)
      : cells_(view.cells),
        memory_bytes_(memory_bytes),
        users_(cells_.user_count()),
        items_(cells_.catalog().size()),
        settings_(for_learning(view.settings)),
        copy_(settings_, seq_, tables_, gatekeeper_, workers, false) {
    copy_.models().item_neighbors().set_spare_share(0);
    Random random;
    stride_ = stride_through(users_, random);
  }

  // Returns false once the pass is over.
  bool step() {
    if (visited_ < users_) {
      gather();
      return true;
    }
    learn();
    return learned_ < facts_.size();
  }

  Learner& result() { return copy_; }
  std::size_t learned() const { return learned_; }
  std::size_t size() const { return facts_.size(); }
  std::size_t bytes() const { return bytes_; }

 private:
  struct UserFact {
    Fact fact;
    UserId user;
  };

  void gather() {
    for (std::size_t taken = 0; taken < kUsersPerStep && visited_ < users_;) {
      const auto user = static_cast<UserId>(visited_++ * stride_ % users_);
      if (!cells_.user_ids().contains(user)) continue;
      ++taken;
      if (!take(user)) visited_ = users_;
    }

    if (!catalogue_.events.empty()) apply(std::exchange(catalogue_, {}));
    if (visited_ == users_) std::ranges::stable_sort(facts_, {}, [](const UserFact& each) { return each.fact.time; });
  }

  // Adds the user to the sample. Returns false if the sample is full.
  bool take(UserId user) {
    User scratch;
    const History& history = cells_.peek_user(user, scratch).history;
    if (history.cell_count() > kMostFacts / 100) return true;  // One bot would fill the sample.
    bytes_ += kBytesPerUser;
    for (const Fact& fact : history.all_facts()) {
      if (fact.id >= items_.size()) items_.resize(fact.id + 1);
      bytes_ += kBytesPerFact + (items_[fact.id] ? 0 : kBytesPerItem);
      if (bytes_ > memory_bytes_ || facts_.size() == kMostFacts) return false;
      if (!items_[fact.id]) describe(fact.id);
      items_[fact.id] = true;
      facts_.push_back({fact, user});
    }
    return true;
  }

  void describe(ItemId item) {
    const Item& known = cells_.catalog()[item];
    if (!known.description) return;
    const auto details = std::make_shared<ItemDetails>(known.description->details());
    catalogue_.events.push_back({.action = Action::kDescribeItem, .item = std::to_string(item), .details = details});
    bytes_ += 2 * known.heap_size();
  }

  // The events carry ids instead of names, so the sample holds no name of a user who is erased during the pass.
  void learn() {
    Batch batch;

    for (; learned_ < facts_.size() && batch.records < kFactsPerStep; ++learned_, ++batch.records) {
      const auto& [fact, user] = facts_[learned_];
      batch.events.emplace_back(event_of_fact(fact, std::to_string(fact.id), cells_)).user = std::to_string(user);
    }
    apply(batch);
  }

  void apply(const Batch& batch) { copy_.apply(batch, Budget::for_round(copy_.load_of(batch))); }

  const Cells& cells_;
  const std::size_t memory_bytes_;
  const std::uint64_t users_;
  std::uint64_t stride_ = 1, visited_ = 0;
  std::vector<bool> items_;
  std::vector<UserFact> facts_;
  Batch catalogue_;
  std::size_t learned_ = 0, bytes_ = 0;
  EmptyStore store_;
  Tables tables_{store_};
  Gatekeeper gatekeeper_{tables_};
  const EngineSettings settings_;
  std::uint64_t seq_ = 0;
  Learner copy_;
};

Retraining::Retraining(Learner& learner, Tables& tables, Workers& workers, std::size_t memory_bytes)
    : learner_(learner),
      tables_(tables),
      workers_(workers),
      memory_bytes_(memory_bytes),
      record_(tables, TableTag::kRetraining, [this](ByteWriter& out) { out.put(late_events()); }) {
  record_.load([this](ByteReader& in) { in.get(late_before_opening_); });
}

Retraining::~Retraining() = default;

bool Retraining::applies() const {
  return learner_.has_blend() && learner_.cells().live_cells() > 0 &&
         learner_.recommender().ranker().steps() < kStepsOfATrainedRanker;
}

bool Retraining::is_due() const {
  return pass_ || (applies() && late_events() >= std::max(kFewestLateEvents, learner_.cells().live_cells() / 3));
}

bool Retraining::step() {
  if (!pass_) {
    const std::size_t free = memory_bytes_ - std::min(memory_bytes_, tables_.resident_bytes());
    pass_ = std::make_unique<Pass>(learner_.models().view(), workers_, std::min(kMostSampleBytes, free / 2));
  }
  return pass_->step();
}

bool Retraining::adopt_result() {
  const std::unique_ptr<Pass> pass = std::move(pass_);
  late_before_opening_ = 0;
  late_at_last_pass_ = learner_.cells().late();
  Ranker& ranker = learner_.recommender().ranker();
  const Ranker& retrained = pass->result().recommender().ranker();
  if (2 * retrained.steps() <= ranker.steps()) return false;
  ranker.copy_from(retrained);
  learner_.models().trending().copy_best_half_life(pass->result().models().trending());
  return true;
}

void Retraining::train_if_untrained(const ReportProgress& progress) {
  if (!applies() || learner_.recommender().ranker().steps() > 0) return;
  while (step()) {
    if (progress) progress("training the blend", pass_->learned(), pass_->size() + 1);
  }
  adopt_result();
}

std::size_t Retraining::resident_bytes() const { return pass_ ? pass_->bytes() : 0; }

}  // namespace freshet
