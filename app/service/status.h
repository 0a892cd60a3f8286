#pragma once

#include <algorithm>
#include <deque>

#include "app/pipeline/round_times.h"
#include "connectors/formats/rejection.h"
#include "engine/answers/outcomes.h"
#include "engine/answers/queries.h"

namespace freshet {

// Holds none of the record's content, except what the message quotes.
struct RecentReject {
  Time time = 0;
  std::string origin;  // Such as "events[2]@17".
  Rejection rejection;
};

struct RejectCounts {
  std::uint64_t total = 0;
  std::array<std::uint64_t, kRejectCauseNames.size()> by_cause{};
  std::deque<RecentReject> recent;  // At most 20, oldest first.
  // Not empty while nearly all records are rejected; it names the commonest reason.
  std::string alarm;
};

template <const auto& kBounds>
struct DurationHistogram {
  static constexpr auto kBoundsSeconds = kBounds;

  void add(Time span) {
    const double seconds = static_cast<double>(span) / kSecond;
    ++counts[std::ranges::lower_bound(kBoundsSeconds, seconds) - kBoundsSeconds.begin()];
    sum_seconds += seconds;
  }

  std::array<std::uint64_t, kBoundsSeconds.size() + 1> counts{};  // Not cumulative. The last bucket has no upper bound.
  double sum_seconds = 0;
};

// The delay runs from a record's Kafka timestamp to the end of its round, when its lists have reached the producer.
inline constexpr std::array<double, 13> kDelayBounds = {0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                                        0.5,   1,     2.5,  10,    60,   600};
using DelayHistogram = DurationHistogram<kDelayBounds>;

// A turn is one iteration of the service's loop. Its duration excludes waiting.
inline constexpr std::array<double, 11> kTurnBounds = {0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 5};
using TurnHistogram = DurationHistogram<kTurnBounds>;

struct ShardStatus {
  std::string owner;  // The instance that last reported on the shard, or empty if none has recently.
  bool here = false;
};

// Counts are since the service started.
struct ServiceStatus {
  enum Phase { kStarting, kRunning, kStopping, kStopped };

  Phase phase = kStarting;
  std::string waiting_for;  // What holds the service up, if anything does: a broker, a topic, the schema registry.
  bool caught_up = false;   // Whether the service has read all that the input held at the start.
  std::uint64_t lag = 0;    // In offsets.
  std::uint64_t records = 0;
  std::uint64_t published_lists = 0;
  std::uint64_t checkpoints = 0;
  RejectCounts rejects;
  DelayHistogram delay;
  RoundTimes rounds;
  EngineStats engine;
  std::vector<ShardStatus> shards;  // Empty outside a cluster.

  // These ages are as of the call that returned this status.
  Time heartbeat_age = 0;    // Since the loop's last turn. It turns at least ten times a second.
  Time checkpoint_age = 0;   // Since the last checkpoint, or the start. An idle service takes none.
  Time unpublished_age = 0;  // Since the oldest change that is not yet published, or 0 if there is none.

  TurnHistogram turns;
  std::shared_ptr<const Outcomes> outcomes;  // All-time totals, without daily figures. Null until the loop runs.
};

}  // namespace freshet
