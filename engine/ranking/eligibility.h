#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/base/id_marks.h"
#include "engine/base/item_set.h"
#include "engine/ranking/subject.h"

namespace freshet {

// Decides which items may be recommended. Every model and fallback uses this one test. Each thread has its own.
class Eligibility {
 public:
  Eligibility(const Cells& cells, const RecommendSettings& settings);

  // The subject's history must stay valid during the calls that follow. With `joins_variants`, hiding one of the
  // subject's items also hides the other variants of the same product.
  void reset(const Subject& subject, bool allows_seen = false, bool joins_variants = true);
  bool joins_variants() const { return joins_variants_; }
  void exclude(ItemId item) { hidden_.insert(item); }
  // Excludes the item, and also its product's other variants if `joins_variants` is set.
  void exclude_product(ItemId item);
  // Excludes the variants of an item by its name, for an item that may have no id.
  void exclude_product(std::string_view item);
  // Excludes every item outside the set.
  void restrict_to(const ItemSet& items);
  void widen_to(const ItemSet& items) { within_.unite(items); }
  void exclude_all(const PostingList& items);

  bool allows(ItemId item) const {
    return (!is_restricted_ || within_.contains(item)) && cells_.catalog().eligible(item) && !hidden_.contains(item) &&
           (older_ == nullptr || !hides_older(item)) && !hides_product(item);
  }
  // Sets verdicts[n] to 1 if items[n] is allowed, and to 0 otherwise.
  void check_all(std::span<const ItemId> items, std::uint8_t* verdicts) const;
  bool may_allow_seen() const { return allows_seen_ || any_may_return_; }
  // Returns a superset of the allowed items, or null if that is the whole catalogue.
  const ItemSet* restriction() const { return is_restricted_ ? &within_ : nullptr; }
  // Visits a superset of the allowed items, from the highest id down, while `visit` returns true.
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
  std::vector<std::optional<Time>> return_after_;  // Indexed by FactKind.
  const bool any_may_return_;
  bool allows_seen_ = false, is_restricted_ = false, joins_variants_ = false;
  const History* older_ = nullptr;  // The subject's history if it has cells beyond the cap, and otherwise null.
  IdMarks hidden_;
  boost::unordered_flat_set<std::uint64_t> hidden_products_;
  ItemSet within_;
  Facts facts_;
};

}  // namespace freshet
