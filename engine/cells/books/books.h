#pragma once

#include "engine/cells/books/attribution.h"
#include "engine/cells/books/shown_lists.h"
#include "engine/cells/event_clock.h"
#include "engine/store/optional_table.h"
#include "engine/store/time_queue.h"

namespace freshet {

// How a user's unreturned purchases have changed, so that their cells can be updated to match.
struct PurchaseChanges {
  struct Added {
    std::string item;
    Time time = 0;
    std::uint64_t basket = 0;
  };
  std::vector<Added> added;
  std::vector<std::string> revised;  // The items whose lines must be read from the ledger again.
};

// The bookkeeping behind the revenue report: each user's impressions, clicks and orders, and the totals that follow
// from them. A `delete` or a `delete_item` changes lists but not the books, since the sale was still made. Users are
// keyed by the digest of their name. Any thread may call the const methods while the owner thread is not writing.
class Books {
 public:
  Books(const EngineSettings& settings, const EventClock& clock, Tables& tables, bool rebuilding,
        Attribution::ProductOf product_of);
  void configure(const Scenarios& scenarios);

  struct Noted {
    bool is_new = false;
    bool may_change_arm = false;
    // The impression, and the click on one, that the event adds for the models.
    std::optional<ListPlace> shown, clicked;
  };
  // Records an impression, or an interaction that may be a click on a list.
  Noted note_exposure(const OwnedEvent& owned);
  // Records a purchase, a return, or the withdrawal of an order line.
  PurchaseChanges record_statement(const OwnedEvent& owned);
  // Moves an alias's events to another owner after a login. Returns whether there were any to move.
  bool hand_over(const Handover& handover, PurchaseChanges& of_giver, PurchaseChanges& of_taker);
  // Erases the user's events up to that time. The anonymous totals keep what those events have earned.
  PurchaseChanges erase(const NameDigest& user, Time until);

  bool needs_expiry() const { return expiry_.has_any_before(clock_.newest()); }
  // These two return the user's name, and how that user's purchases changed.
  std::pair<std::string, PurchaseChanges> expire_one();
  // After a change of the settings, call it for each of `all_users`.
  std::pair<std::string, PurchaseChanges> rebuild(const NameDigest& user, bool keeps_orders);
  std::vector<NameDigest> all_users() const;

  const Customer& of(const NameDigest& user) { return customers_.get(user); }
  const Customer& peek(const NameDigest& user, Customer& scratch) const { return customers_.peek(user, scratch); }
  // Returns kNoScenario if no event or setting has named the scenario.
  ScenarioId number_of(std::string_view scenario) const { return totals_.number_of(scenario); }
  // Counts the impressions since the state was opened that were too old to be told from duplicates.
  std::uint64_t too_late() const { return too_late_; }
  // The items that are paused for the user, because the scenario has shown them `after` times without a click.
  std::vector<std::string> resting(const NameDigest& user, std::string_view scenario, std::size_t after) const;
  // Returns null unless the user has been exposed to the experiment.
  const std::string* arm_of(const NameDigest& user, const std::string& experiment) const;
  // Adds the user's orders, impressions and clicks to `events`, which must already hold the events of their cells.
  void export_events(const NameDigest& user, std::vector<Event>& events) const;
  Outcomes outcomes(const Scenarios& scenarios, bool by_day) const;
  // The currencies in the report that have no exchange rate.
  std::vector<Currency> currencies_apart() const;
  void verify(std::vector<std::string>& differences) const;

 private:
  struct Check {
    Time time = 0;             // The check is due once the clock has passed this time.
    std::uint64_t serial = 0;  // Breaks ties, since no result may depend on the order of digests.
    NameDigest user;
    auto operator<=>(const Check&) const = default;
  };

  bool orders_expire() const { return settings_.window > 0; }
  Time impression_retention() const;
  Time impression_horizon() const { return earlier_by(impression_retention(), clock_.newest()); }
  Tallies sales() const;
  Ledger::Rebook rebooking(Customer& customer, PurchaseChanges& changes);
  void add_statement(Customer& customer, Statement statement, PurchaseChanges& changes);
  void forget_statements(Customer& customer, Time until, PurchaseChanges& changes);
  void forget_expired_orders(Customer& customer, PurchaseChanges& changes);
  void schedule(const NameDigest& user, Customer& customer);

  const EngineSettings& settings_;
  const EventClock& clock_;
  ScenarioTotals totals_;
  Experiments experiments_;
  Attribution attribution_;
  OptionalTable<NameDigest, Customer> customers_;
  TimeQueue<Check> expiry_;
  SingleRecord record_;
  Time newest_exposure_ = kNever;
  std::uint64_t checks_ = 0, too_late_ = 0;
};

}  // namespace freshet
