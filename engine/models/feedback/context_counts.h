#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/cells/feedback_notes.h"
#include "engine/store/optional_table.h"

namespace freshet {

// How much more often each item is chosen, and clicked, by the users who have a context value than by those who have
// another of the same name. A value counts only once a number of users have had it, so that it cannot tell what a few
// people chose. Any thread may make const calls while the owner changes nothing.
class ContextCounts {
 public:
  struct Entry {
    ContextKey key;
    float choices = 0, clicks = 0, expected_clicks = 0;
  };
  using Row = VectorRecord<Entry>;
  // Natural logarithms: the sum over the values, and the least and the greatest of them.
  struct Lift {
    float sum = 0, least = 0, greatest = 0;
  };
  // One of a user's values that counts.
  struct Known {
    ContextKey key;
    float share = 0;  // Of the choices with its name.
  };

  // The scenario is a context too: it gives the lift of an item's clicks in that scenario's lists.
  static ContextKey key_of(ScenarioId scenario) { return {0, scenario}; }

  ContextCounts(Tables& tables, std::size_t min_support)
      : min_support_(static_cast<float>(min_support)), rows_(tables, TableTag::kContextRows) {}

  void count(const FeedbackNote& note, std::span<const ContextKey> context, float expected_clicks);
  void forget_item(ItemId item);

  void find_known(std::span<const ContextKey> context, std::vector<Known>& known) const;
  std::span<const Entry> row_of(ItemId item, Row& scratch) const { return rows_.peek(item, scratch).values; }
  Lift choice_lift(std::span<const Entry> row, std::span<const Known> known) const;
  float click_lift(std::span<const Entry> row, const ContextKey& key) const;
  // Items that users with the value have lately chosen most. Some may have gone since.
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
    std::uint64_t users = 0;  // A bit for each, by a hash. So there are at least as many as it has bits.
    double choices = 0;       // Since it began to count.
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
