#pragma once

#include "engine/cells/books/experiments.h"

namespace freshet {

// Attributes each click to an impression, and each order line to the scenario of the last click on its product. It
// keeps the totals up to date as those events come and go. Each call revises only the events close in time to the
// change, but gives the same result as a full recount.
class Attribution {
 public:
  // Clicks on the same item and scenario count as one while they are at most this far apart. A click without a scenario
  // takes that of an impression at most this long before it.
  static constexpr Time kClickWindow = 30 * kMinute;
  // Returns a key that is equal for all variants of one product.
  using ProductOf = std::function<std::uint64_t(std::string_view item)>;

  Attribution(ScenarioTotals& totals, Experiments& experiments, const Time& window, ProductOf product_of)
      : totals_(totals), experiments_(experiments), window_(window), product_of_(std::move(product_of)) {}

  // Both return false for a duplicate.
  bool add_impression(Customer& customer, Exposure impression);
  bool add_click(Customer& customer, Exposure click);
  // The callback for Ledger::Rebook. It subtracts the line's old booking from the totals, and adds its new one.
  void rebook(Customer& customer, Statement& line, const Booking& before);
  void count(Customer& customer, const Statement& line, const Booking& booking, int sign);
  void hand_over_exposures(Customer& giver, Customer& taker, const Handover& handover);
  // Drops the clicks up to that time. The purchases that they led to stay credited to their scenarios.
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
