#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/cells/feedback_notes.h"
#include "engine/store/optional_table.h"

namespace freshet {

// Measures lift by context: how much more often an item is chosen or clicked by users with one context value (such as
// device=phone) than by users with any value of that name. A value is ignored until enough users have had it, so that
// it cannot reveal what a few people chose. Any thread may make const calls while the owner changes nothing.
class ContextCounts {
 public:
  struct Entry {
    ContextKey key;
    float choices = 0, clicks = 0, expected_clicks = 0;
  };
  using Row = VectorRecord<Entry>;
  // The sum, minimum and maximum of the natural logarithm of the lift, over a user's context values.
  struct Lift {
    float sum = 0, least = 0, greatest = 0;
  };
  // One of a user's context values that enough users share.
  struct Known {
    ContextKey key;
    float share = 0;  // This value's share of all the choices made with its name.
  };

  // The scenario is treated as a context value too, which gives the lift of an item's clicks in that scenario.
  static ContextKey key_of(ScenarioId scenario) { return {0, scenario}; }

  ContextCounts(Tables& tables, std::size_t min_support)
      : min_support_(static_cast<float>(min_support)), rows_(tables, TableTag::kContextRows) {}

  void count(const FeedbackNote& note, std::span<const ContextKey> context, float expected_clicks);
  void forget_item(ItemId item);

  void find_known(std::span<const ContextKey> context, std::vector<Known>& known) const;
  std::span<const Entry> row_of(ItemId item, Row& scratch) const { return rows_.peek(item, scratch).values; }
  Lift choice_lift(std::span<const Entry> row, std::span<const Known> known) const;
  float click_lift(std::span<const Entry> row, const ContextKey& key) const;
  // Visits the items that users with this value have recently chosen most.
  template <class Visit>
  void for_each_leader(const ContextKey& key, const Visit& visit) const {
    for (const Leader& leader : values_.at(key.value).leaders) visit(leader.item);
  }

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  std::size_t resident_bytes() const;

 private:
  struct Leader {
    ItemId item = 0;
    float score = 0;
  };
  struct Value {
    std::uint32_t name = 0;
    // Each user sets one bit by hash, so the number of set bits is a lower bound on the users.
    std::uint64_t users = 0;
    double choices = 0;  // Choices since the value had enough users.
    std::uint64_t last_used = 0;
    std::vector<Leader> leaders;
  };

  static bool counts(const Value& value);
  Value& note_value(const ContextKey& key, std::uint64_t user);
  Entry& entry_of(ItemId item, const ContextKey& key);
  void count_choice(ItemId item, const ContextKey& key, Value& value);

  const float min_support_;
  OptionalTable<ItemId, Row> rows_;
  boost::unordered_flat_map<std::uint32_t, Value> values_;
  std::map<std::uint32_t, double> choices_by_name_;
  std::uint64_t uses_ = 0;
};

}  // namespace freshet
