#include "tests/unit/simulation/fake_cluster.h"

#include <algorithm>

namespace freshet::testing {

FakeCoordinator::FakeCoordinator(FakeTopics& all_topics, Fate& shared_fate, std::uint32_t shards, PlantedFault fault,
                                 Strikes& counts)
    : topics(all_topics), fate(shared_fate), strikes(counts), fault_(fault), writers_(shards) {
  for (std::int32_t shard = 0; shard < static_cast<std::int32_t>(shards); ++shard) topics.logs[{"shards", shard}];
}

void FakeCoordinator::work() {
  if (std::erase_if(members_, [this](const auto& member) { return fate.now > member.second.heard + kSession; }) > 0) {
    ++strikes["sessions that ran out"];
    begin_rebalance();
  }
  if (rebalance_ends_ && fate.now >= *rebalance_ends_) assign();
  const auto late =
      std::ranges::find_if(transactions_, [this](const auto& open) { return fate.now > open.second.deadline; });
  if (late == transactions_.end()) return;
  if (writers_[late->second.shard] == late->first) writers_[late->second.shard] = 0;
  end_transaction(late->first, false);
}

bool FakeCoordinator::is_at_rest() const {
  const auto is_silent = [this](const auto& member) { return fate.now > member.second.heard + kSession / 2; };
  return !rebalance_ends_ && std::ranges::none_of(members_, is_silent);
}

Assignment FakeCoordinator::heartbeat(std::uint64_t member) {
  if (!members_.contains(member)) begin_rebalance();
  members_[member].heard = fate.now;
  return {generation_, rebalance_ends_ ? std::nullopt : std::optional(members_[member].shards)};
}

void FakeCoordinator::leave(std::uint64_t member) {
  if (members_.erase(member) > 0) begin_rebalance();
}

void FakeCoordinator::begin_rebalance() {
  ++generation_;
  rebalance_ends_ = fate.now + static_cast<Time>(fate.below(600)) * kMillisecond;
}

// Any shard can move in any rebalance, though most stay where they are.
void FakeCoordinator::assign() {
  ++generation_;
  rebalance_ends_.reset();
  if (members_.empty()) return;
  for (std::uint32_t shard = 0; shard < writers_.size(); ++shard) {
    const auto owner =
        std::ranges::find_if(members_, [shard](const auto& member) { return member.second.shards.contains(shard); });
    if (owner != members_.end()) {
      if (!fate.one_in(members_.size())) continue;
      owner->second.shards.erase(shard);
    }
    std::next(members_.begin(), static_cast<std::ptrdiff_t>(fate.below(members_.size())))->second.shards.insert(shard);
  }
}

void FakeCoordinator::fence(std::uint32_t shard, std::uint64_t writer) {
  const std::uint64_t former = std::exchange(writers_.at(shard), writer);
  if (!transactions_.contains(former)) return;
  ++strikes["transactions that a fence aborted"];
  end_transaction(former, false);
}

// A transaction that timed out leaves the shard without a writer.
bool FakeCoordinator::may_write(std::uint32_t shard, std::uint64_t writer) const {
  return writers_[shard] == writer || (writers_[shard] != 0 && fault_ == PlantedFault::kFencedWriterStillCommits);
}

bool FakeCoordinator::admits(std::uint32_t shard, std::uint64_t writer) {
  const bool lands = may_write(shard, writer);
  if (writers_[shard] != writer) ++strikes[lands ? "fenced writes that landed" : "fenced writes that were refused"];
  return lands;
}

bool FakeCoordinator::append(std::uint32_t shard, std::uint64_t writer, const Partition& partition,
                             FakeTopics::Record record) {
  if (!admits(shard, writer)) return false;
  Transaction& transaction =
      transactions_.try_emplace(writer, Transaction{shard, fate.now + kTransactionTimeout}).first->second;
  const std::int64_t offset = topics.append(partition, std::move(record));
  topics.logs[partition].undecided.insert(offset);
  transaction.records.emplace_back(partition, offset);
  return true;
}

bool FakeCoordinator::commit(std::uint32_t shard, std::uint64_t writer) {
  if (!admits(shard, writer)) return false;
  end_transaction(writer, true);
  return true;
}

void FakeCoordinator::end_transaction(std::uint64_t writer, bool commit) {
  std::set<Partition> partitions;
  for (const auto& [partition, offset] : transactions_[writer].records) {
    FakeTopics::Log& log = topics.logs[partition];
    log.undecided.erase(offset);
    if (!commit) log.records.erase(offset);
    if (partitions.insert(partition).second) ++log.end;  // The marker.
  }
  transactions_.erase(writer);
}

class FakeTransport::Group final : public ShardGroup {
 public:
  explicit Group(FakeTransport& transport) : transport_(transport), id_(transport.coordinator_.new_id()) {
    transport.group_ = this;
  }
  ~Group() override {
    if (!transport_.killed_) transport_.coordinator_.leave(id_);
    transport_.group_ = nullptr;
  }

  Assignment assignment() const override { return heard_; }

  // Heartbeats are rare enough for a process that wakes to act on what it last heard.
  void work() {
    FakeCoordinator& coordinator = transport_.coordinator_;
    if (coordinator.fate.one_in(4)) heard_ = coordinator.heartbeat(id_);
  }
  bool is_up_to_date() const { return transport_.coordinator_.is_up_to_date(id_, heard_); }

 private:
  FakeTransport& transport_;
  const std::uint64_t id_;
  Assignment heard_;
};

class FakeTransport::Writer final : public ShardWriter {
 public:
  Writer(FakeTransport& transport, std::uint32_t shard)
      : transport_(transport), coordinator_(transport.coordinator_), shard_(shard), id_(coordinator_.new_id()) {
    transport.writers_[shard] = this;
  }
  ~Writer() override { transport_.writers_.erase(shard_); }

  State state() const override { return state_; }
  std::string cause_of_loss() const override { return "simulated"; }
  Offsets ends_at_start() const override { return ends_; }
  void set_backlog(bool backlog) override { backlog_ = backlog; }
  std::size_t uncommitted() const override { return waiting_.size() + appended_; }
  bool congested() const override { return waiting_.size() > 200; }

  void send(ShardTopic topic, std::string_view key, std::optional<std::string_view> value) override {
    coordinator_.fate.risk();
    if (state_ == State::kFencing) throw std::logic_error("a record came before the takeover");
    if (state_ == State::kLost) return;
    const Partition partition = topic == ShardTopic::kOutput
                                    ? FakeTopics::output_partition(key)
                                    : Partition{transport_.names_.name_of(topic), static_cast<std::int32_t>(shard_)};
    waiting_.push_back({partition, {std::string(key), std::optional<std::string>(value)}});
  }

  void work() {
    if (state_ == State::kLost || !coordinator_.fate.one_in(backlog_ ? 4 : 2)) return;
    if (state_ == State::kFencing) return fence();
    if (uncommitted() == 0 || write_some()) return;
    state_ = State::kLost;
    waiting_.clear();
    appended_ = 0;
  }
  bool is_up_to_date() const { return coordinator_.may_write(shard_, id_); }

 private:
  // In two turns, so that another writer can come between them.
  void fence() {
    if (!std::exchange(has_fenced_, true)) return coordinator_.fence(shard_, id_);
    for (const auto& [partition, log] : coordinator_.topics.logs) {
      if (partition.topic != "in") ends_[partition] = log.end;
    }
    state_ = State::kWriting;
  }

  bool write_some() {
    Fate& fate = coordinator_.fate;
    if (coordinator_.transactions_can_fail && fate.one_in(300)) {
      ++coordinator_.strikes["transactions that failed"];
      return false;
    }
    const bool commits = fate.one_in(2);
    for (std::size_t count = commits ? waiting_.size() : fate.below(waiting_.size() + 1); count > 0; --count) {
      if (!coordinator_.append(shard_, id_, waiting_.front().first, waiting_.front().second)) return false;
      waiting_.pop_front();
      ++appended_;
    }
    if (commits) appended_ = 0;
    return !commits || coordinator_.commit(shard_, id_);
  }

  FakeTransport& transport_;
  FakeCoordinator& coordinator_;
  const std::uint32_t shard_;
  const std::uint64_t id_;
  State state_ = State::kFencing;
  bool has_fenced_ = false, backlog_ = false;
  Offsets ends_;
  std::deque<std::pair<Partition, FakeTopics::Record>> waiting_;
  std::size_t appended_ = 0;  // In the open transaction.
};

void FakeTransport::work() {
  if (group_ != nullptr) group_->work();
  for (const auto& [shard, writer] : writers_) writer->work();
}

bool FakeTransport::is_up_to_date() const {
  return group_ != nullptr && group_->is_up_to_date() &&
         std::ranges::all_of(writers_, [](const auto& writer) { return writer.second->is_up_to_date(); });
}

void FakeTransport::announce(std::string_view key, std::string_view value) {
  coordinator_.fate.risk();
  coordinator_.topics.append({names_.shards, 0}, {std::string(key), std::string(value)});
}

std::unique_ptr<ShardGroup> FakeTransport::join_group() { return std::make_unique<Group>(*this); }

std::unique_ptr<ShardWriter> FakeTransport::open_writer(std::uint32_t shard) {
  coordinator_.fate.risk();
  return std::make_unique<Writer>(*this, shard);
}

}  // namespace freshet::testing
