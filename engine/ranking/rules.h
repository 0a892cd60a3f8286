#pragma once

#include "engine/answers/queries.h"
#include "engine/ranking/boosts.h"
#include "engine/ranking/match_cache.h"

namespace freshet {

// Everything that specifies one list.
struct Question {
  const Scenario& scenario;
  std::size_t count = 0;
  Subject subject;
  std::string_view user;
  std::span<const ItemId> items;     // The known items of the page or the cart.
  const Request* request = nullptr;  // Supplies the request's own candidates and rules.
  std::span<const ItemId> shown;     // The items in earlier lists on the same page.
};

// Applies the business rules of a scenario and a request to one list. Each thread has its own.
class Rules {
 public:
  Rules(const View& view, Eligibility& eligibility)
      : view_(view), eligibility_(eligibility), matches_(view.cells.catalog()) {}

  // Sets up the eligibility test for the question, and reserves the pinned items. Throws RequestError.
  void reset(const Question& question);

  // Returns whether the final list may differ from the top of the model's own ranking of the allowed items.
  bool reorders() const { return !boosts_.empty() || !scenario_->at_most.empty() || eligibility_.joins_variants(); }
  const Boosts& boosts() const { return boosts_; }
  // Records that an allowed item joins the list. That excludes the item itself, its product's other variants, and all
  // items with an attribute value whose `at_most` limit is now reached.
  void admit(ItemId item);
  void insert_pins(std::size_t count, std::vector<Pick>& picks) const;
  // Returns whether the scenario's own filter could let the item into some list.
  bool may_pass(const Scenario& scenario, ItemId item);

 private:
  Bindings bindings_of(const Question& question);
  std::shared_ptr<const ItemSet> matching(const Condition& of_the_scenario, const Bindings& bindings);
  ItemSet matching(std::string_view field, const std::string& of_the_request, const Bindings& bindings) const;
  void apply_request(const Request& request, const Bindings& bindings);
  void exclude_resting(std::string_view user);
  void set_pins_aside(std::span<const Pin> pins);

  const View& view_;
  Eligibility& eligibility_;
  const Scenario* scenario_ = nullptr;
  MatchCache matches_;
  Boosts boosts_;
  // How many listed items have each attribute value that `at_most` limits.
  std::map<std::pair<FieldId, std::string>, std::size_t> listed_;
  std::vector<std::pair<std::size_t, ItemId>> pins_;  // Sorted by position, which starts at 0.
  std::string published_item_;
  UserTraits traits_;
  ItemSet given_;
};

}  // namespace freshet
