#pragma once

#include "engine/cells/books/scenario_totals.h"

namespace freshet {

// The running experiments. A user is one draw: they belong to the arm that they met first, and from that moment all
// that they buy counts for it, credited to a list or not.
class Experiments {
 public:
  Experiments(ScenarioTotals& totals, Tables& tables);

  // One whose arms have changed starts anew, and counts the events after `now`, or after the start that was agreed.
  void configure(const Scenarios& scenarios, const std::map<std::string, Time>& agreed_starts, Time now);

  // Takes note of an impression or a click. Returns whether the user's first meeting with some experiment changed.
  bool meet(Customer& customer, const Exposure& exposure);
  // Impressions and clicks, after `meet`.
  void count(Customer& customer, const Exposure& exposure, const Tally& more);
  void count_sale(Customer& customer, Currency currency, const Booking& booking, int sign);

  // A handover begins with `give_meetings`, so that the taker counts what they are given next. It ends
  // with `close_handover`, when the giver's events are gone.
  void give_meetings(const Customer& giver, Customer& taker, const Handover& handover);
  void close_handover(Customer& giver, Customer& taker, const Handover& handover);
  void forget_ended(Customer& customer) const;

  // Null unless the user has met the experiment.
  const std::string* arm_of(const Customer& customer, const std::string& experiment) const;
  void add_sales_to(Tallies& sales) const;
  void report(const Exchange& exchange, Outcomes& outcomes) const;

 private:
  struct Arm {
    Tallies tallies;
    // Sums over the users, of their own totals squared. For money, in hundredths, it is each two currencies' product.
    unsigned __int128 purchase_squares = 0, click_squares = 0;
    std::map<std::pair<Currency, Currency>, unsigned __int128> revenue_products;

    void add(const Tallies& user, int sign);
  };
  struct Running {
    std::string definition;
    std::uint32_t number = 0;
    Time after = kNever;
    std::map<std::uint32_t, Arm> arms;  // By scenario.

    bool counts(const Exposure& exposure) const { return exposure.time > after && arms.contains(exposure.scenario); }
  };

  bool is_earlier(const Meeting& left, const Meeting& right) const;
  bool meet(Customer& customer, Running& running, const Meeting& meeting);
  static void enrol(Customer& customer, Running& running, const Meeting& first);
  static void add(Customer& customer, Running& running, Currency currency, const Tally& more);
  void write(ByteWriter& out) const;
  void read(ByteReader& in);

  ScenarioTotals& totals_;
  SingleRecord record_;
  std::map<std::string, Running> running_;
  std::uint32_t begun_ = 0;
};

}  // namespace freshet
