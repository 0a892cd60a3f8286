#pragma once

#include "engine/cells/books/scenario_totals.h"

namespace freshet {

// The running A/B experiments. The unit of analysis is the user, who belongs to the first arm that they were exposed
// to. From then on all their purchases count for that arm, whether or not they are attributed to a list.
class Experiments {
 public:
  Experiments(ScenarioTotals& totals, Tables& tables);

  // An experiment whose definition has changed starts again. It counts the events after its time in `agreed_starts`, or
  // after `now` if it has none there.
  void configure(const Scenarios& scenarios, const std::map<std::string, Time>& agreed_starts, Time now);

  // Records an impression or a click. Returns whether the user's first exposure to some experiment changed.
  bool note_exposure(Customer& customer, const Exposure& exposure);
  // Counts an impression or a click. Call `note_exposure` first.
  void count(Customer& customer, const Exposure& exposure, const Tally& more);
  void count_sale(Customer& customer, Currency currency, const Booking& booking, int sign);

  // Call `give_arm_exposures` at the start of a handover, so that the taker is enrolled before the events arrive. Call
  // `close_handover` at its end, when the giver's events are gone.
  void give_arm_exposures(const Customer& giver, Customer& taker, const Handover& handover);
  void close_handover(Customer& giver, Customer& taker, const Handover& handover);
  void forget_ended(Customer& customer) const;

  // Returns null unless the user has been exposed to the experiment.
  const std::string* arm_of(const Customer& customer, const std::string& experiment) const;
  void add_sales_to(Tallies& sales) const;
  void report(const Exchange& exchange, Outcomes& outcomes) const;

 private:
  struct Arm {
    Tallies tallies;
    // Sums of each user's squared totals, for the variance. Revenue is in hundredths, and has a sum of products for
    // each pair of currencies, so that exchange rates can be applied later.
    unsigned __int128 purchase_squares = 0, click_squares = 0;
    std::map<std::pair<Currency, Currency>, unsigned __int128> revenue_products;

    void add(const Tallies& user, int sign);
  };
  struct Running {
    std::string definition;
    std::uint32_t number = 0;
    Time after = kNever;
    std::map<std::uint32_t, Arm> arms;  // Keyed by scenario.

    bool counts(const Exposure& exposure) const { return exposure.time > after && arms.contains(exposure.scenario); }
  };

  bool is_earlier(const ArmExposure& left, const ArmExposure& right) const;
  bool note_exposure(Customer& customer, Running& running, const ArmExposure& arm_exposure);
  static void enrol(Customer& customer, Running& running, const ArmExposure& first);
  static void add(Customer& customer, Running& running, Currency currency, const Tally& more);
  void write(ByteWriter& out) const;
  void read(ByteReader& in);

  ScenarioTotals& totals_;
  SingleRecord record_;
  std::map<std::string, Running> running_;
  std::uint32_t begun_ = 0;
};

}  // namespace freshet
