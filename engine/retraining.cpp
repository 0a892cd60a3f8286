#include "engine/retraining.h"

#include <numeric>

#include "engine/base/random.h"

namespace freshet {
namespace {

constexpr std::uint64_t kFewestLateEvents = 200;
// A ranker that has learned this much from events in order has nothing to gain from a sample.
constexpr std::uint64_t kLessonsOfAnExpert = 100'000;
constexpr std::size_t kMostSampleBytes = 192 * kMiB;
// What the second engine takes at most for each.
constexpr std::size_t kBytesPerFact = 160, kBytesPerUser = 700, kBytesPerItem = 3500;
constexpr std::size_t kMostFacts = 400'000, kFactsPerStep = 128, kUsersPerStep = 256;

// For an engine that holds everything in memory and takes no checkpoint.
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
  settings.published_kinds = {ListKind::kRecommendations};
  settings.neighbor_pace = NeighborPace::kPaced;
  return settings;
}

}  // namespace

class Retraining::Pass {
 public:
  Pass(EngineParts& parts, std::size_t memory_bytes)
      : parts_(parts),
        memory_bytes_(memory_bytes),
        users_(parts.cells.user_count()),
        items_(parts.cells.catalog().size()),
        copy_(for_learning(parts.settings), store_, parts.workers, {.memory_bytes = SIZE_MAX / 2}, {}) {
    copy_.item_neighbors.set_spare_share(0);
    // A stride that shares no factor with their number visits every user once, in no order of age.
    for (stride_ = users_ * 5 / 8 + 1; std::gcd(stride_, users_) != 1;) ++stride_;
  }

  // False once it is over.
  bool step() {
    if (visited_ < users_) {
      gather();
      return true;
    }
    learn();
    return learned_ < facts_.size();
  }

  EngineParts& result() { return copy_; }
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
      if (!parts_.cells.user_ids().contains(user)) continue;
      ++taken;
      if (!take(user)) visited_ = users_;
    }
    parts_.tables.trim();
    if (visited_ == users_) std::ranges::stable_sort(facts_, {}, [](const UserFact& each) { return each.fact.time; });
  }

  // False if the sample is full.
  bool take(UserId user) {
    const History& history = parts_.cells.user(user).history;
    if (history.cell_count() > kMostFacts / 100) return true;  // A robot would fill the sample.
    bytes_ += kBytesPerUser;
    for (const Fact& fact : history.all_facts()) {
      if (fact.id >= items_.size()) items_.resize(fact.id + 1);
      bytes_ += kBytesPerFact + (items_[fact.id] ? 0 : kBytesPerItem);
      if (bytes_ > memory_bytes_ || facts_.size() == kMostFacts) return false;
      items_[fact.id] = true;
      facts_.push_back({fact, user});
    }
    return true;
  }

  // Numbers stand in for names, so the sample names nobody who is erased meanwhile.
  void learn() {
    Batch batch;

    for (; learned_ < facts_.size() && batch.records < kFactsPerStep; ++learned_, ++batch.records) {
      const auto& [fact, user] = facts_[learned_];
      batch.events.push_back({.user = std::to_string(user),
                              .item = std::to_string(fact.id),
                              .type = fact.rated() ? "" : parts_.cells.kind_name(fact.kind),
                              .rating = fact.rated() ? std::optional<Hundredths>(+fact.value) : std::nullopt,
                              .time = fact.time});
    }
    copy_.apply(batch);
    copy_.end_round();
  }

  EngineParts& parts_;
  const std::size_t memory_bytes_;
  const std::uint64_t users_;
  std::uint64_t stride_ = 1, visited_ = 0;
  std::vector<bool> items_;
  std::vector<UserFact> facts_;
  std::size_t learned_ = 0, bytes_ = 0;
  EmptyStore store_;
  EngineParts copy_;
};

Retraining::Retraining(EngineParts& parts, std::size_t memory_bytes)
    : parts_(parts),
      memory_bytes_(memory_bytes),
      record_(parts.tables, TableTag::kRetraining, [this](ByteWriter& out) { out.put(late_events()); }) {
  record_.load([this](ByteReader& in) { in.get(late_before_opening_); });
}

Retraining::~Retraining() = default;

bool Retraining::applies() const {
  return parts_.learns_to_rank() && parts_.cells.live_cells() > 0 &&
         parts_.recommender->ranker().lessons() < kLessonsOfAnExpert;
}

bool Retraining::is_due() const {
  return pass_ || (applies() && late_events() >= std::max(kFewestLateEvents, parts_.cells.live_cells() / 3));
}

bool Retraining::step() {
  if (!pass_) {
    const std::size_t free = memory_bytes_ - std::min(memory_bytes_, parts_.tables.resident_bytes());
    pass_ = std::make_unique<Pass>(parts_, std::min(kMostSampleBytes, free / 2));
  }
  if (pass_->step()) return false;
  const std::unique_ptr<Pass> pass = std::move(pass_);
  late_before_opening_ = 0;
  late_at_last_pass_ = parts_.cells.late();
  Ranker& ranker = parts_.recommender->ranker();
  const Ranker& taught = pass->result().recommender->ranker();
  if (2 * taught.lessons() <= ranker.lessons()) return false;
  ranker.copy_from(taught);
  parts_.trending.copy_best_half_life(pass->result().trending);
  return true;
}

void Retraining::learn_if_untaught(const ReportProgress& progress) {
  if (!applies() || parts_.recommender->ranker().lessons() > 0) return;
  for (step(); pass_; step()) {
    if (progress) progress("training the blend", pass_->learned(), pass_->size() + 1);
  }
}

std::size_t Retraining::resident_bytes() const { return pass_ ? pass_->bytes() : 0; }

}  // namespace freshet
