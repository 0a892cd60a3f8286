#pragma once

#include "engine/base/id_marks.h"
#include "engine/base/shortlist.h"
#include "engine/interactions/interactions.h"

namespace freshet {

// Time-decayed counts of each item's users, at several speeds. A cell is one vote, dated by its newest event, so
// repeats add nothing, deletes take it back, and the order of arrival does not matter.
class Trending {
 public:
  static constexpr std::size_t kSpeeds = 6, kAllTime = kSpeeds - 1, kSureLeaders = 224;

  struct Entry {
    ItemId id = 0;
    double score = 0;

    bool operator==(const Entry&) const = default;
  };

  // A half-life other than 0 replaces the nearest built-in one, and is the one that the trending list uses.
  Trending(const Interactions& cells, Time half_life, Tables& tables, bool discard_stored);

  void grow() { heat_.grow(cells_.catalog().size()); }
  void count(const Cell& cell, int sign);
  void note_eligibility(ItemId item) { touched_.push_back(item); }
  // A new user's first choice, which shows the speed that serves new users best.
  void note_first_choice(ItemId item);
  // Brings the leaders up to date, after a round.
  void update();

  std::size_t best_speed() const;
  // The best eligible items, best first: kSureLeaders of them, or all that have a vote left.
  std::span<const Entry> leaders(std::size_t speed) const {
    const std::span<const Entry> entries = leaders_[speed].entries;
    return entries.first(std::min(kSureLeaders, entries.size()));
  }
  // Users, each counted less the longer ago they came.
  double users(ItemId item, std::size_t speed) const { return heat_[item].votes[speed] * to_now_[speed]; }
  Time first_chosen(ItemId item) const { return heat_[item].first_chosen; }
  void prefetch_row(ItemId item) const { prefetch_line(&heat_[item]); }
  // The items that most recently got their first user, oldest first.
  std::span<const ItemId> newcomers() const { return newcomers_; }

 private:
  struct alignas(64) Heat {
    // A vote at time t counts 2^((t - landmark) / half-life), so old counts need no updating as time passes.
    std::array<double, kSpeeds> votes{};
    Time first_chosen = 0;
    std::int64_t users = 0;

    void write(ByteWriter& out) const { out.put(*this); }
    void read(ByteReader& in) { in.get(*this); }
    bool empty() const { return users == 0; }
    std::size_t heap_size() const { return 0; }
  };

  double vote(Time time, std::size_t speed) const;
  void advance_to(Time now);
  void offer_touched(std::size_t speed);
  void find_leaders(std::size_t speed);

  const Interactions& cells_;
  std::array<Time, kAllTime> half_lives_ = {10 * kMinute, 2 * kHour, kDay, 10 * kDay, 120 * kDay};
  std::optional<std::size_t> fixed_speed_;
  ResidentTable<Heat> heat_;
  SingleRecord meta_;

  Time now_ = kNever;
  std::array<Time, kAllTime> landmarks_{};
  std::array<double, kSpeeds> gains_ = {0, 0, 0, 1, 0, 0};
  std::vector<ItemId> newcomers_;
  std::array<Shortlist<Entry>, kSpeeds> leaders_;

  std::array<double, kSpeeds> to_now_{};
  std::array<bool, kSpeeds> rescaled_{};
  std::vector<ItemId> touched_;
  IdMarks is_leader_;
};

}  // namespace freshet
