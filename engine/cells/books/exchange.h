#pragma once

#include "engine/answers/outcomes.h"
#include "engine/cells/books/customer.h"

namespace freshet {

// Turns amounts into the report's currency. The books keep each currency apart, so a new rate needs no replay.
class Exchange {
 public:
  // `sales` are all that the report holds.
  Exchange(const ExchangeRates& rates, const Tallies& sales);

  // None if the amounts name none.
  Currency report_currency() const { return own_; }
  // Nothing for a currency that must be reported apart.
  std::optional<double> rate_of(Currency currency) const;
  Outcome outcome_of(Currency currency, const Tally& tally) const;
  Outcome outcome_of(const Tallies& tallies) const;

 private:
  const ExchangeRates& rates_;
  Currency own_;
};

}  // namespace freshet
