#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/models/view.h"

namespace freshet {

// What one user did with the lists that they were lately shown: which items they passed over, and for which tags and
// attribute values they clicked more than was to be expected. Each thread has its own.
class ViewerHistory {
 public:
  struct Passes {
    float times = 0;
    Time last = kNever;
  };
  // Natural logarithms of clicks over expected clicks, averaged over an item's values that the user was shown.
  struct Affinity {
    float tags = 0, attributes = 0;
  };

  explicit ViewerHistory(const View& view) : view_(view) {}
  // Of the impressions before that time.
  void reset(std::string_view user, Time before);

  std::size_t size() const { return showings_.size(); }
  // How many times the usual clicks the user gives.
  float keenness() const { return keenness_; }
  Passes passes_of(ItemId item) const;
  Affinity affinity_for(ItemId item) const;

 private:
  struct Sums {
    float clicks = 0, expected = 0;
  };

  template <class Visit>
  void for_each_group_of(ItemId item, const Visit& visit) const;

  const View& view_;
  std::vector<Showing> showings_;
  boost::unordered_flat_map<ItemId, Passes> passes_;
  boost::unordered_flat_map<TermId, Sums> by_term_;
  float keenness_ = 1;
};

}  // namespace freshet
