#pragma once

#include <deque>

#include "engine/models/feedback/attention.h"
#include "engine/models/feedback/context_counts.h"
#include "engine/models/model.h"
#include "engine/store/resident_table.h"

namespace freshet {

// What the lists that were shown have taught about the items. Clicks follow what is shown, so an item's clicks are
// always set against those to be expected from the places that it had. Like the ranker's weights, all this is learned:
// it names nobody, and no delete takes it back. Any thread may make const calls while the owner changes nothing.
class Feedback final : public Model {
 public:
  static constexpr std::array<Time, 4> kHalfLives = {30 * kMinute, 2 * kHour, 12 * kHour, 7 * kDay};
  static constexpr std::size_t kLately = 2, kLongest = 3;

  struct Rates {
    std::array<float, kHalfLives.size()> clicks{}, expected{};  // As of `newest`.
    Time newest = 0, first_shown = kNever;

    // How many times the usual clicks the item gets in its places. Without evidence it is a little below the usual.
    float appeal(std::size_t half_life, float usual = kAppealOfTheUnknown) const {
      return (clicks[half_life] + kPriorClicks) / (expected[half_life] + kPriorClicks / usual);
    }
    // The standard deviation of that, as a share of it.
    float uncertainty() const;
    // Whether it has had too few chances to be judged.
    bool is_untried() const;
    void decay_until(Time time);

    void write(ByteWriter& out) const { out.put(*this); }
    void read(ByteReader& in) { in.get(*this); }
    bool empty() const { return first_shown == kNever; }
    std::size_t heap_size() const { return 0; }
  };

  Feedback(const Cells& cells, std::size_t min_support, Tables& tables);

  void apply(const Delta& delta) override;
  void update(const Budget& /*budget*/) override {}
  void end_round(const RoundChanges& changes) override;
  void forget_item(ItemId item) override;
  void verify(std::vector<std::string>& /*differences*/, const ReportProgress& /*progress*/) override {}
  std::size_t resident_bytes() const override { return attention_.resident_bytes() + contexts_.resident_bytes(); }

  const Attention& attention() const { return attention_; }
  const ContextCounts& contexts() const { return contexts_; }
  Rates rates_of(ItemId item, Time now) const;
  // Without decay, which changes it little.
  float appeal_of(ItemId item) const {
    return item < rates_.size() ? rates_[item].appeal(kLately) : kAppealOfTheUnknown;
  }
  // Clicked items, the most appealing first; and the items that were described last, the newest last.
  std::span<const ItemId> leaders() const { return leaders_; }
  const std::deque<ItemId>& newcomers() const { return newcomers_; }
  // From 0 to 1: how likely it is that what exploring finds out will be used, which takes traffic.
  float worth_of_exploring() const;
  // The appeal that items without users have turned out to have.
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
  Attention attention_;
  ContextCounts contexts_;
  Rates of_all_, of_unchosen_;
  std::vector<ItemId> leaders_;
  std::deque<ItemId> newcomers_;
  bool has_new_clicks_ = false;
};

}  // namespace freshet
