#pragma once

#include <deque>

#include "engine/models/feedback/context_counts.h"
#include "engine/models/feedback/position_bias.h"
#include "engine/models/model.h"
#include "engine/store/resident_table.h"

namespace freshet {

// Learns about items from impressions and clicks. Clicks depend on what is shown and where, so an item's clicks are
// always compared with the clicks expected for the places that it had. That ratio is called the item's appeal.
//
// Like the ranker's weights, these statistics identify no user, and deletes do not undo them. Any thread may make const
// calls while the owner changes nothing.
class Feedback final : public Model {
 public:
  static constexpr std::array<Time, 4> kHalfLives = {30 * kMinute, 2 * kHour, 12 * kHour, 7 * kDay};
  static constexpr std::size_t kTwelveHours = 2, kOneWeek = 3;

  struct Rates {
    std::array<float, kHalfLives.size()> clicks{}, expected{};  // Both are decayed to the time `newest`.
    Time newest = 0, first_shown = kNever;

    // Returns smoothed clicks over expected clicks, where 1 is average. With no evidence the result is `usual`, which
    // by default is a little below average.
    float appeal(std::size_t half_life, float usual = kAppealOfTheUnknown) const {
      return (clicks[half_life] + kPriorClicks) / (expected[half_life] + kPriorClicks / usual);
    }
    // Returns the standard deviation of the appeal, relative to the appeal itself.
    float uncertainty() const;
    // Returns whether the item has been shown too little to be judged.
    bool is_untried() const;
    void decay_until(Time time);

    void write(ByteWriter& out) const { out.put(*this); }
    void read(ByteReader& in) { in.get(*this); }
    bool empty() const { return first_shown == kNever; }
    std::size_t heap_size() const { return 0; }
  };

  Feedback(const Cells& cells, std::size_t min_support, Tables& tables);

  void apply(const Delta& delta) override;
  void end_round(const RoundChanges& changes) override;
  void forget_item(ItemId item) override;
  void verify(std::vector<std::string>& /*differences*/, const ReportProgress& /*progress*/) override {}
  std::size_t resident_bytes() const override { return position_bias_.resident_bytes() + contexts_.resident_bytes(); }

  const PositionBias& position_bias() const { return position_bias_; }
  const ContextCounts& contexts() const { return contexts_; }
  Rates rates_of(ItemId item, Time now) const;
  // Skips the decay to the present, which would change the ratio little.
  float appeal_of(ItemId item) const {
    return item < rates_.size() ? rates_[item].appeal(kTwelveHours) : kAppealOfTheUnknown;
  }
  // `leaders` are the clicked items, with the highest appeal first. `newcomers` are the most recently described items,
  // with the newest last.
  std::span<const ItemId> leaders() const { return leaders_; }
  const std::deque<ItemId>& newcomers() const { return newcomers_; }
  // Returns a factor from 0 to 1 that grows with traffic. Exploring pays only if later visitors gain from its results.
  float worth_of_exploring() const;
  // Returns the average appeal of items that had no users when they were shown.
  float appeal_of_the_unchosen() const;

 private:
  static constexpr float kPriorClicks = 1.5F, kAppealOfTheUnknown = 0.7F;

  void count(const FeedbackNote& note, const ListPlace& place, std::span<const ContextKey> context);
  void note_described(ItemId item);
  void rank_leaders();
  void write(ByteWriter& out) const;
  void read(ByteReader& in);

  const Cells& cells_;
  ResidentTable<Rates> rates_;
  SingleRecord record_;
  PositionBias position_bias_;
  ContextCounts contexts_;
  Rates of_all_, of_unchosen_;
  std::vector<ItemId> leaders_;
  std::deque<ItemId> newcomers_;
  bool has_new_clicks_ = false;
};

}  // namespace freshet
