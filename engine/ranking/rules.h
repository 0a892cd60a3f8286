#pragma once

#include "engine/answers/queries.h"
#include "engine/ranking/boosts.h"
#include "engine/ranking/match_cache.h"

namespace freshet {

// What one list is asked for.
struct Question {
  const Scenario& scenario;
  std::size_t count = 0;
  Subject subject;
  std::string_view user;
  std::span<const ItemId> items;     // The known ones of the page or the cart.
  const Request* request = nullptr;  // For its candidates and its rules.
  std::span<const ItemId> shown;     // By the lists above it on its page.
};

// The business rules of a scenario and a request, for one list. Each thread has its own.
class Rules {
 public:
  Rules(const View& view, Eligibility& eligibility)
      : view_(view), eligibility_(eligibility), matches_(view.cells.catalog()) {}

  // Resets the eligibility test for the question, and sets the pinned items aside. Throws RequestError.
  void reset(const Question& question);

  // Whether the list may differ from the start of the model's own ranking of what is allowed.
  bool reorders() const { return !boosts_.empty() || !scenario_->at_most.empty() || eligibility_.joins_variants(); }
  const Boosts& boosts() const { return boosts_; }
  // For an item that is allowed and joins the list. It is allowed no more, nor are its product's other variants, nor
  // those whose cap it fills.
  void admit(ItemId item);
  void insert_pins(std::size_t count, std::vector<Pick>& picks) const;
  // Whether the scenario's own filter lets the item into any list.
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
  std::map<std::pair<FieldId, std::string>, std::size_t> listed_;  // By the values that are capped.
  std::vector<std::pair<std::size_t, ItemId>> pins_;               // By place, from 0.
  std::string published_item_;
  UserTraits traits_;
  ItemSet given_;
};

}  // namespace freshet
