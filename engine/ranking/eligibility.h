#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/base/id_marks.h"
#include "engine/base/item_set.h"
#include "engine/ranking/subject.h"

namespace freshet {

// The one test of what may be recommended, for every model and fallback. Each thread has its own.
class Eligibility {
 public:
  Eligibility(const Cells& cells, const RecommendSettings& settings);

  // The subject's history must outlast the calls that follow.
  // With `joins_variants`, what hides an item of the subject's hides its product's other variants too.
  void reset(const Subject& subject, bool allows_seen = false, bool joins_variants = true);
  bool joins_variants() const { return joins_variants_; }
  void exclude(ItemId item) { hidden_.insert(item); }
  // With its other variants, if it joins them.
  void exclude_product(ItemId item);
  // For an item that may have no number.
  void exclude_product(std::string_view item);
  // From here on, it allows nothing outside the set.
  void restrict_to(const ItemSet& items);
  void widen_to(const ItemSet& items) { within_.unite(items); }
  void exclude_all(const PostingList& items);

  bool allows(ItemId item) const {
    return (!is_restricted_ || within_.contains(item)) && cells_.catalog().eligible(item) && !hidden_.contains(item) &&
           (older_ == nullptr || !hides_older(item)) && !hides_product(item);
  }
  // Sets the places of `verdicts` to 1 for each item that it `allows`, and to 0 for the others.
  void judge(std::span<const ItemId> items, std::uint8_t* verdicts) const;
  bool may_allow_seen() const { return allows_seen_ || any_may_return_; }
  // A set that holds all that it allows, or null for the whole catalogue.
  const ItemSet* restriction() const { return is_restricted_ ? &within_ : nullptr; }
  // Each item that it may allow, from the greatest number down, while `visit` returns true.
  template <class Visit>
  void scan(const Visit& visit) const {
    if (is_restricted_) return within_.visit_while(visit);
    for (auto item = static_cast<ItemId>(cells_.catalog().size()); item > 0 && visit(item - 1);) --item;
  }

 private:
  bool may_return(std::span<const Fact> facts) const;
  bool hides_older(ItemId item) const;
  bool hides_product(ItemId item) const {
    return joins_variants_ && hidden_products_.contains(cells_.catalog().product_of(item));
  }

  const Cells& cells_;
  std::vector<std::optional<Time>> return_after_;  // By kind of fact.
  const bool any_may_return_;
  bool allows_seen_ = false, is_restricted_ = false, joins_variants_ = false;
  const History* older_ = nullptr;  // If it has cells beyond the cap.
  IdMarks hidden_;
  boost::unordered_flat_set<std::uint64_t> hidden_products_;
  ItemSet within_;
  Facts facts_;
};

}  // namespace freshet
