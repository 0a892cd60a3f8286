#pragma once

#include "engine/cells/books/attribution.h"
#include "engine/cells/books/shown_lists.h"
#include "engine/cells/event_clock.h"
#include "engine/store/optional_table.h"
#include "engine/store/time_queue.h"

namespace freshet {

// How a user's purchases that stand have changed, for their cells to follow.
struct PurchaseChanges {
  struct Added {
    std::string item;
    Time time = 0;
    std::uint64_t basket = 0;
  };
  std::vector<Added> added;
  std::vector<std::string> revised;  // Items whose lines must be looked at again.
};

// The books: each user's impressions, clicks and orders, and the report that follows from them. A `delete` or a
// `delete_item` changes lists and not the books, since the sale was made. Users go by the digest of their name. Any
// thread may make const calls while the owner changes nothing.
class Books {
 public:
  Books(const EngineSettings& settings, const EventClock& clock, Tables& tables, bool rebuilding,
        Attribution::ProductOf product_of);
  void configure(const Scenarios& scenarios);

  struct Noted {
    bool is_new = false;
    bool may_change_arm = false;
    std::optional<ListPlace> shown, clicked;  // What it adds to the impressions, and to the clicks on them.
  };
  // An impression, or an interaction that may be a click on a list.
  Noted note_exposure(const OwnedEvent& owned);
  // A purchase, a return, or the withdrawal of a line.
  PurchaseChanges state(const OwnedEvent& owned);
  // Returns whether the giver had anything to give.
  bool hand_over(const Handover& handover, PurchaseChanges& of_giver, PurchaseChanges& of_taker);
  // The totals keep what these events have earned.
  PurchaseChanges erase(const NameDigest& user, Time until);

  bool needs_expiry() const { return expiry_.has_any_before(clock_.newest()); }
  // These two give the name of a user whose purchases changed.
  std::pair<std::string, PurchaseChanges> expire_one();
  // For each of `all_users`, after a change of the settings.
  std::pair<std::string, PurchaseChanges> rebuild(const NameDigest& user, bool keeps_orders);
  std::vector<NameDigest> all_users() const;

  const Customer& of(const NameDigest& user) { return customers_.get(user); }
  const Customer& peek(const NameDigest& user, Customer& scratch) const { return customers_.peek(user, scratch); }
  // kNoScenario if no event or setting has named it.
  ScenarioId number_of(std::string_view scenario) const { return totals_.number_of(scenario); }
  // Since it was opened: impressions that were too old to tell from duplicates.
  std::uint64_t too_late() const { return too_late_; }
  // The items that the scenario has shown the user this often without a click, and that now sit out.
  std::vector<std::string> resting(const NameDigest& user, std::string_view scenario, std::size_t after) const;
  // Null unless the user has met the experiment.
  const std::string* arm_of(const NameDigest& user, const std::string& experiment) const;
  // Adds the user's orders, impressions and clicks to the events of their cells.
  void export_events(const NameDigest& user, std::vector<Event>& events) const;
  Outcomes outcomes(const Scenarios& scenarios, bool by_day) const;
  // Those of the report that have no rate.
  std::vector<Currency> currencies_apart() const;
  void verify(std::vector<std::string>& differences) const;

 private:
  struct Check {
    Time time = 0;             // It is due once the clock has passed this.
    std::uint64_t serial = 0;  // Orders equal times, since no result may depend on the order of digests.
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
