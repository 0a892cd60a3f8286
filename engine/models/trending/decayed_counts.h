#pragma once

#include <map>

#include <utility>

#include "engine/base/shortlist.h"
#include "engine/cells/cells.h"

namespace freshet {

// Counts timestamped votes for items with several half-lives, and keeps the eligible items that lead each count. A
// parameter named `count` selects the half-life. Votes can be removed, and their order of arrival does not matter. Any
// thread may make const calls while the owner changes nothing.
class DecayedCounts {
 public:
  static constexpr std::size_t kCounts = 6, kAllTime = kCounts - 1, kSureLeaders = 224;
  using HalfLives = std::array<Time, kAllTime>;
  // Calls its argument with the time of each of the item's votes.
  using ReadVotes = std::function<void(ItemId, const std::function<void(Time)>&)>;

  struct Tags {
    TableTag counters, meta;
  };
  // A score is the base-2 logarithm of the decayed count, plus an offset that grows with time and is the same for all
  // items (forward decay). So a score changes only with votes, and counts never underflow to a tie after a long pause.
  struct Entry {
    ItemId id = 0;
    double score = 0;
    bool operator==(const Entry&) const = default;
  };
  struct alignas(64) Counters {
    std::array<double, kAllTime> decayed{};  // Decayed to the time `newest`.
    Time newest = 0, first = 0;
    std::int64_t votes = 0;

    void write(ByteWriter& out) const { out.put(*this); }
    void read(ByteReader& in) { in.get(*this); }
    bool empty() const { return votes == 0; }
    std::size_t heap_size() const { return 0; }
  };

  DecayedCounts(const Cells& cells, const HalfLives& half_lives, Tables& tables, Tags tags, bool discard_stored,
                ReadVotes read_votes);

  void grow();
  void count(ItemId item, Time time, int sign, Time present);
  // Marks an item whose place among the leaders may have changed.
  void touch(ItemId item) {
    if (std::exchange(is_touched_[item], 1) == 0) touched_.push_back(item);
  }
  // Brings the leaders up to date.
  void update();

  const Counters& operator[](ItemId item) const { return counters_[item]; }
  Time half_life(std::size_t count) const { return half_lives_[count]; }
  // Returns 0 for an item without votes.
  double score(ItemId item, std::size_t count) const;
  // Converts a score to a decayed count at the present time.
  double votes_of(double score, std::size_t count) const;
  double votes(ItemId item, std::size_t count) const { return votes_of(score(item, count), count); }
  // Orders entries by score, then by name.
  bool leads(const Entry& left, const Entry& right) const;
  // Returns the top kSureLeaders items, best first, or fewer if fewer eligible items have votes.
  std::span<const Entry> leaders(std::size_t count) const {
    const std::span<const Entry> entries = leaders_[count].entries;
    return entries.first(std::min(kSureLeaders, entries.size()));
  }
  std::size_t resident_bytes() const { return is_touched_.capacity() + 64 * ahead_.size(); }

 private:
  double score_at(Time time, std::size_t count) const;
  Time date_of(ItemId item, Time time, int sign, Time present);
  void decay_in(ItemId item, Time date, int sign);
  void recount(ItemId item);
  void rescore_touched(std::size_t count);
  void find_leaders(std::size_t count);

  const Cells& cells_;
  const HalfLives half_lives_;
  const ReadVotes read_votes_;
  ResidentTable<Counters> counters_;
  SingleRecord meta_;
  // Votes with a time in the future, each mapped to the time at which it is counted until then. Without this, one vote
  // from a clock that runs an hour fast would count as dozens.
  std::multimap<std::pair<Time, ItemId>, Time> ahead_;
  std::array<Shortlist<Entry>, kCounts> leaders_;
  std::vector<std::uint8_t> is_touched_;  // Indexed by item.
  std::vector<Entry> rescored_;
  std::vector<ItemId> touched_, imprecise_;
};

}  // namespace freshet
