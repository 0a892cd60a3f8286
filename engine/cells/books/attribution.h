#pragma once

#include "engine/cells/books/experiments.h"

namespace freshet {

// Decides what a user's impressions, clicks and order lines count for, and keeps the totals in step as they come and
// go. Each call revises only what lies near the change, with the result of a recount.
class Attribution {
 public:
  // Events that carry a list's name count as one click while they are no further apart. An impression lends its
  // scenario to a click for as long.
  static constexpr Time kVisit = 30 * kMinute;
  // Equal for the variants of one product.
  using ProductOf = std::function<std::uint64_t(std::string_view item)>;

  Attribution(ScenarioTotals& totals, Experiments& experiments, const Time& window, ProductOf product_of)
      : totals_(totals), experiments_(experiments), window_(window), product_of_(std::move(product_of)) {}

  // Both return false for a duplicate.
  bool add_impression(Customer& customer, Exposure impression);
  bool add_click(Customer& customer, Exposure click);
  // For Ledger::Rebook: counts the line as it is now, in place of what it was.
  void rebook(Customer& customer, Statement& line, const Booking& before);
  void count(Customer& customer, const Statement& line, const Booking& booking, int sign);
  void hand_over_exposures(Customer& giver, Customer& taker, const Handover& handover);
  // Drops the clicks up to that time. What they earned stays credited.
  void forget_clicks(Customer& customer, Time until) const;

  ScenarioId credit_for(const Customer& customer, const Statement& line) const;

 private:
  void count(Customer& customer, const Exposure& exposure, const Tally& more);
  void revise_clicks(Customer& customer, std::string_view item, Time from, Time until, bool impressions_changed);
  void revise_credits(Customer& customer, Time from, Time until);

  ScenarioTotals& totals_;
  Experiments& experiments_;
  const Time& window_;
  const ProductOf product_of_;
};

}  // namespace freshet
