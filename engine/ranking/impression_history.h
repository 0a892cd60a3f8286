#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/models/view.h"

namespace freshet {

// Summarises one user's recent impressions: which items they skipped, and which tags and attribute values they clicked
// more often than expected. Each thread has its own.
class ImpressionHistory {
 public:
  struct Skips {
    float times = 0;
    Time last = kNever;
  };
  // The natural logarithm of clicks over expected clicks, averaged over those of an item's tags or attribute values
  // that the user has been shown.
  struct Affinity {
    float tags = 0, attributes = 0;
  };

  explicit ImpressionHistory(const View& view) : view_(view) {}
  // Loads the user's impressions from before the given time.
  void reset(std::string_view user, Time before);

  std::size_t size() const { return showings_.size(); }
  // Returns the user's smoothed clicks over expected clicks, where 1 is average.
  float click_propensity() const { return click_propensity_; }
  Skips skips_of(ItemId item) const;
  Affinity affinity_for(ItemId item) const;

 private:
  struct Sums {
    float clicks = 0, expected = 0;
  };

  template <class Visit>
  void for_each_group_of(ItemId item, const Visit& visit) const;

  const View& view_;
  std::vector<Showing> showings_;
  boost::unordered_flat_map<ItemId, Skips> skips_;
  boost::unordered_flat_map<TermId, Sums> by_term_;
  float click_propensity_ = 1;
};

}  // namespace freshet
