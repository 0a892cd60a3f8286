#pragma once

#include <deque>
#include <random>
#include <set>

#include "app/service/clock.h"
#include "connectors/kafka/broker.h"

namespace freshet::testing {

struct SimulatedCrash {};

// The time and the chance of one simulation. Every call to the broker or the store passes `risk`.
class Fate final : public Clock {
 public:
  explicit Fate(std::uint64_t seed) : random_(seed) {}

  Time wall() const override { return 20'000 * kDay + now; }
  Time steady() const override { return now; }

  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  void risk() {
    if (--calls_to_live == 0) throw SimulatedCrash();
  }

  Time now = kDay;
  std::int64_t calls_to_live = -1;

 private:
  std::mt19937_64 random_;
};

// What outlives a crash of the service: the topics "in" and "out", perhaps "items", and the dead letters.
struct FakeTopics {
  struct Record {
    std::string key;
    std::optional<std::string> value;
  };
  struct Log {
    std::map<std::int64_t, Record> records;
    std::int64_t end = 0;
    std::set<std::int64_t> undecided;  // The records of open transactions.

    // Where a reader of committed records is held back.
    std::int64_t stable_end() const { return undecided.empty() ? end : *undecided.begin(); }
  };
  static constexpr int kOutputPartitions = 2;

  static Partition output_partition(std::string_view key);
  std::int64_t append(const Partition& partition, Record record);
  void compact(const std::string& topic);
  // Of committed records, without the keys that have a tombstone.
  std::map<std::string, std::string> last_values(const std::string& topic) const;

  std::map<Partition, Log> logs = {{{"in", 0}, {}}, {{"in", 1}, {}}, {{"out", 0}, {}}, {{"out", 1}, {}}};
  std::set<Partition> leaderless;  // Nothing can be fetched from these.
  std::vector<std::string> dead_letters;
  // Sent by a process that has since crashed. They arrive before the next process's first record does.
  std::vector<Record> stragglers;
};

enum class PlantedFault {
  kNone,
  kCheckpointBeforeAcknowledgement,
  kOutputNotReadAfterCrash,
  kFencedWriterStillCommits
};

// One process's connection. Records arrive late, partitions interleave at random, and acknowledgements lag.
class FakeBroker final : public Broker {
 public:
  FakeBroker(FakeTopics& topics, Fate& fate, PlantedFault fault) : topics_(topics), fate_(fate), fault_(fault) {}

  // Of what is unacknowledged, some is lost, some has arrived and some is still on its way. Returns how much there was.
  std::size_t crash();

  std::string cluster_id() override { return "fake"; }
  OffsetRanges extents(const std::string& topic) override;
  Offsets offsets_at(const std::string& /*topic*/, Time /*time*/) override {
    throw std::logic_error("no timestamps here");
  }
  void pause() override { fate_.now += kMillisecond; }
  std::unique_ptr<PartitionReaders> follow_input(const OffsetRanges& ranges) override;
  std::unique_ptr<TopicReader> look_up(const OffsetRanges& ranges) override;
  std::unique_ptr<TopicReader> look_up_uncommitted(const OffsetRanges& ranges) override { return look_up(ranges); }
  std::vector<Partition> input_partitions() override;
  void commit_offsets(const Offsets& /*offsets*/) override { fate_.risk(); }
  void publish(std::string_view key, std::optional<std::string_view> value) override;
  void dead_letter(const DeadLetter& letter) override;
  void poll(const Delivered& delivered) override;
  std::size_t unacknowledged() const override {
    return fault_ == PlantedFault::kCheckpointBeforeAcknowledgement ? 0 : buffered();
  }
  bool congested() const override { return buffered() > 100; }
  bool reachable() const override { return true; }

  std::size_t buffered() const { return lists_.size() + dead_letters_.size(); }

 private:
  void land_stragglers();

  FakeTopics& topics_;
  Fate& fate_;
  PlantedFault fault_;
  bool stalled_ = false;
  std::deque<FakeTopics::Record> lists_;
  std::deque<std::string> dead_letters_;
};

}  // namespace freshet::testing
