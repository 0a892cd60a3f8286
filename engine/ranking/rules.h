#pragma once

#include "engine/answers/queries.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/matching.h"
#include "engine/ranking/pick.h"

namespace freshet {

// What one list is asked for.
struct Question {
  const Scenario& scenario;
  std::size_t count = 0;
  Subject subject;
  std::string_view user;
  std::span<const ItemId> items;     // The known ones of the page or the cart.
  const Request* request = nullptr;  // For its candidates and its filter.
};

// The business rules of a scenario and a request, for one list. Each thread has its own.
class Rules {
 public:
  Rules(const Cells& cells, Eligibility& eligibility) : cells_(cells), eligibility_(eligibility) {}

  // Resets the eligibility test for the question, and sets the pinned items aside. Throws RequestError.
  void reset(const Question& question);

  // Whether a model's own order is not the list's.
  bool reorders() const { return !boosts_.empty() || !scenario_->at_most.empty(); }
  float boosted(ItemId item, float score) const;
  float greatest_boost() const { return greatest_boost_; }
  // For an item that is allowed and joins the list. It is allowed no more, nor are those whose cap it fills.
  void admit(ItemId item);
  void insert_pins(std::size_t count, std::vector<Pick>& picks) const;
  // Whether the scenario's own filter lets the item into any list.
  bool may_pass(const Scenario& scenario, ItemId item);

 private:
  struct Matched {
    std::optional<std::uint64_t> version;  // Of the catalogue; none if the items depend on the request.
    ItemSet items;
  };

  const ItemSet& matching(const Condition& condition, const Bindings& bindings);
  void restrict_to(std::span<const ItemId> items);
  void apply_request(const Request& request, const Bindings& bindings);

  const Cells& cells_;
  Eligibility& eligibility_;
  const Scenario* scenario_ = nullptr;
  std::map<const Condition*, Matched> matched_;  // Of scenarios' conditions.
  std::vector<std::pair<const ItemSet*, float>> boosts_;
  float greatest_boost_ = 1;
  std::map<std::pair<FieldId, std::string>, std::size_t> listed_;  // By the values that are capped.
  std::vector<std::pair<std::size_t, ItemId>> pins_;
  ItemSet given_;
};

}  // namespace freshet
