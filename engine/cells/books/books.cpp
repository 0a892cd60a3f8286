#include "engine/cells/books/books.h"

#include "engine/cells/books/settlement.h"

namespace freshet {
namespace {

// How long an item is paused for a user who has ignored it too often.
constexpr Time kRestingTime = 7 * kDay;
constexpr Time kExpiryBucket = 5 * kMinute;
// Each expiry check copies the user's record, so impressions are checked at most this often in a retention period.
constexpr Time kChecksPerRetention = 16;

Time later_by(Time span, Time time) { return time > INT64_MAX - span ? INT64_MAX : time + span; }

bool has_no_scenario(const Exposure& click) { return click.scenario == kNoScenario; }

}  // namespace

Books::Books(const EngineSettings& settings, const EventClock& clock, Tables& tables, bool rebuilding,
             Attribution::ProductOf product_of)
    : settings_(settings),
      clock_(clock),
      totals_(tables),
      experiments_(totals_, tables),
      attribution_(totals_, experiments_, settings.attribution_window, std::move(product_of)),
      customers_(tables, TableTag::kCustomers),
      expiry_(tables, TableTag::kCustomerExpiry, kExpiryBucket, rebuilding),
      record_(tables, TableTag::kBooksMeta, [this](ByteWriter& out) {
        out.put(newest_exposure_);
        out.put(checks_);
      }) {
  record_.load([this](ByteReader& in) {
    in.get(newest_exposure_);
    in.get(checks_);
  });
}

void Books::configure(const Scenarios& scenarios) {
  for (const auto& [name, scenario] : scenarios.all()) totals_.intern(name, true);
  experiments_.configure(scenarios, settings_.experiment_starts, std::max(clock_.newest(), newest_exposure_));
}

// An impression must be kept until the pause that it helped to start is over, and long enough to spot a late duplicate.
Time Books::impression_retention() const {
  const Time wanted = 2 * std::max(kRestingTime, settings_.attribution_window);
  return settings_.window == 0 ? wanted : std::min(wanted, settings_.window);
}

Books::Noted Books::note_exposure(const OwnedEvent& owned) {
  const Event& event = owned.event;
  const bool is_impression = event.action == Action::kImpression, is_inferred = event.scenario.empty();
  const bool is_too_late = owned.time < impression_horizon();
  if (is_inferred && (is_impression || event.type != "click")) return {};
  if (is_inferred && is_too_late) return {};
  const Exposure exposure{owned.time,
                          event.item,
                          is_inferred ? kNoScenario : totals_.intern(event.scenario, false),
                          owned.owner.source,
                          is_inferred,
                          false,
                          static_cast<std::uint8_t>(std::min<std::uint16_t>(event.position, kLastPlace))};
  newest_exposure_ = std::max(newest_exposure_, std::min(owned.time, event.arrived));
  Customer& customer = customers_.edit(owned.owner.key);
  Noted noted{.may_change_arm = experiments_.note_exposure(customer, exposure)};
  if (is_impression && is_too_late) {
    ++too_late_;
  } else if (owned.time >= (is_impression ? customer.impressions : customer.clicks).forgotten_until) {
    noted.is_new =
        is_impression ? attribution_.add_impression(customer, exposure) : attribution_.add_click(customer, exposure);
    if (noted.is_new && is_impression) noted.shown = {exposure.scenario, exposure.place};
    if (noted.is_new)
      noted.clicked = is_impression ? place_of_earlier_click(customer, exposure) : place_of_click(customer, exposure);
  }
  schedule(owned.owner.key, customer);
  return noted;
}

Ledger::Rebook Books::rebooking(Customer& customer, PurchaseChanges& changes) {
  return [this, &customer, &changes](Statement& line, const Booking& before) {
    attribution_.rebook(customer, line, before);
    if (before.stands || line.booking.stands) changes.revised.push_back(line.item);
  };
}

void Books::add_statement(Customer& customer, Statement statement, PurchaseChanges& changes) {
  const auto book_new_line = [&](Statement& line, const Booking& before) {
    attribution_.rebook(customer, line, before);
    changes.added.push_back({line.item, line.time, line.basket()});
  };
  if (customer.ledger.add(std::move(statement), book_new_line) == Ledger::Addition::kUnsettled)
    customer.ledger.settle(orders_expire(), rebooking(customer, changes));
}

PurchaseChanges Books::record_statement(const OwnedEvent& owned) {
  PurchaseChanges changes;
  Customer& customer = customers_.edit(owned.owner.key);
  // Expire the user's orders now, so that whether a refund finds its order does not depend on how far expiry has got.
  forget_expired_orders(customer, changes);
  customer.name = owned.owner.name;
  add_statement(customer, Statement::of(owned), changes);
  schedule(owned.owner.key, customer);
  return changes;
}

bool Books::hand_over(const Handover& handover, PurchaseChanges& of_giver, PurchaseChanges& of_taker) {
  const auto is_taken = [&handover](const auto& each) { return handover.takes(each.source, each.time); };
  const auto has_any = [&](const Exposures& list) {
    for (std::size_t at = list.count_before(handover.first), end = list.count_until(handover.last); at < end; ++at) {
      if (is_taken(list[at])) return true;
    }
    return false;
  };
  const Customer& held = customers_.get(handover.from.key);
  const bool has_orders = std::ranges::any_of(held.ledger.statements_from(handover.first), is_taken);
  if (!has_orders && !has_any(held.impressions) && !has_any(held.clicks) &&
      std::ranges::none_of(held.arm_exposures, is_taken))
    return false;

  Customer &giver = customers_.edit(handover.from.key), &taker = customers_.edit(handover.to.key);
  forget_expired_orders(giver, of_giver);
  forget_expired_orders(taker, of_taker);
  experiments_.give_arm_exposures(giver, taker, handover);
  std::vector<Statement> statements;
  if (has_orders) {
    statements = giver.ledger.take(is_taken);
    for (const Statement& line : statements) {
      attribution_.count(giver, line, line.booking, -1);
      if (line.booking.stands) of_giver.revised.push_back(line.item);
    }
    giver.ledger.settle(orders_expire(), rebooking(giver, of_giver));
    if (!handover.to.name.empty()) taker.name = handover.to.name;
  }
  attribution_.hand_over_exposures(giver, taker, handover);
  for (Statement& statement : statements) {
    statement.source = handover.to.source;
    add_statement(taker, std::move(statement), of_taker);
  }
  experiments_.close_handover(giver, taker, handover);
  schedule(handover.from.key, giver);
  schedule(handover.to.key, taker);
  return true;
}

// Drops the statements up to that time, and settles the rest again. The totals are left alone, since they must keep all
// that the lines have earned so far.
void Books::forget_statements(Customer& customer, Time until, PurchaseChanges& changes) {
  Ledger& ledger = customer.ledger;
  if (ledger.statements().empty() || ledger.statements().front().time > until) return;
  for (Statement& line : ledger.statements_from(kNever)) line.keeps_credit |= line.booking.placed_at <= until;
  ledger.take([until](const Statement& statement) { return statement.time <= until; });
  ledger.settle(orders_expire(), [&changes](Statement& line, const Booking&) { changes.revised.push_back(line.item); });
}

void Books::forget_expired_orders(Customer& customer, PurchaseChanges& changes) {
  if (orders_expire()) forget_statements(customer, earlier_by(settings_.window + 1, clock_.newest()), changes);
}

PurchaseChanges Books::erase(const NameDigest& user, Time until) {
  PurchaseChanges changes;
  if (customers_.get(user).empty()) return changes;
  Customer& customer = customers_.edit(user);
  customer.impressions.erase_if([until](const Exposure& impression) { return impression.time <= until; });
  attribution_.forget_clicks(customer, until);
  forget_statements(customer, until, changes);
  const auto is_later = [until](const ArmExposure& arm_exposure) { return arm_exposure.time > until; };
  if (!customer.has_events() && std::ranges::none_of(customer.arm_exposures, is_later)) customer.arm_exposures.clear();
  schedule(user, customer);
  return changes;
}

// Schedules the record's next expiry check. Call it after every change to the record.
void Books::schedule(const NameDigest& user, Customer& customer) {
  if (customer.empty()) {
    customer = {};
    return;
  }
  const Time retention = impression_retention(), soonest = later_by(retention / kChecksPerRetention, clock_.newest());
  Time due = INT64_MAX;
  const auto lasts = [&](Time time, Time span) { due = std::min(due, std::max(soonest, later_by(span, time))); };
  if (customer.impressions.size() > 0) lasts(customer.impressions[0].time, retention);
  if (const Exposures& clicks = customer.clicks; clicks.size() > 0) {
    if (orders_expire()) lasts(clicks[0].time, settings_.window);
    if (clicks[clicks.size() - 1].time >= impression_horizon()) lasts(clicks[clicks.size() - 1].time, retention);
  }
  if (!customer.arm_exposures.empty())
    lasts(clock_.newest() == kNever ? customer.arm_exposures[0].time : clock_.newest(), retention);
  if (customer.ledger.statements().empty()) {
    customer.name = std::string();
  } else if (orders_expire()) {
    due = std::min(due, later_by(settings_.window, customer.ledger.statements().front().time));
  }
  if (due != INT64_MAX && (customer.expiry_check == kNever || due < customer.expiry_check))
    expiry_.add({customer.expiry_check = due, ++checks_, user});
}

std::pair<std::string, PurchaseChanges> Books::expire_one() {
  const Check check = expiry_.take();
  if (customers_.get(check.user).expiry_check != check.time) return {};
  Customer& customer = customers_.edit(check.user);
  std::pair<std::string, PurchaseChanges> changed{customer.name, {}};
  const Time horizon = impression_horizon();
  if (customer.impressions.count_before(horizon) > 0) {
    customer.impressions.erase_if([horizon](const Exposure& impression) { return impression.time < horizon; });
    customer.impressions.forgotten_until = std::max(customer.impressions.forgotten_until, horizon);
  }
  // Drop old clicks without a scenario, since an impression that would give them one is no longer accepted.
  customer.clicks.erase_if([horizon](const Exposure& click) { return click.time < horizon && has_no_scenario(click); });
  if (orders_expire()) attribution_.forget_clicks(customer, earlier_by(settings_.window + 1, clock_.newest()));
  forget_expired_orders(customer, changed.second);
  experiments_.forget_ended(customer);
  customer.expiry_check = kNever;
  schedule(check.user, customer);
  return changed;
}

std::vector<NameDigest> Books::all_users() const {
  std::vector<NameDigest> users;
  customers_.for_each([&users](const NameDigest& user, const Customer&) { users.push_back(user); });
  return users;
}

std::pair<std::string, PurchaseChanges> Books::rebuild(const NameDigest& user, bool keeps_orders) {
  Customer& customer = customers_.edit(user);
  std::pair<std::string, PurchaseChanges> changed{customer.name, {}};
  if (!keeps_orders) forget_statements(customer, INT64_MAX, changed.second);
  customer.ledger.settle(orders_expire(), rebooking(customer, changed.second));
  forget_expired_orders(customer, changed.second);
  customer.expiry_check = kNever;
  schedule(user, customer);
  return changed;
}

std::vector<std::string> Books::resting(const NameDigest& user, std::string_view scenario, std::size_t after) const {
  struct IgnoredItem {
    Time clicked = kNever, rests_from = kNever;
    std::size_t times = 0;
  };
  Customer scratch;
  const Customer& customer = customers_.peek(user, scratch);
  if (customer.impressions.size() == 0) return {};
  const ScenarioId number = totals_.number_of(scenario);
  std::map<std::string_view, IgnoredItem> items;
  for (std::size_t at = customer.clicks.count_before(impression_horizon()); at < customer.clicks.size(); ++at) {
    if (const Exposure click = customer.clicks[at]; !has_no_scenario(click)) items[click.item].clicked = click.time;
  }
  for (std::size_t at = customer.impressions.count_before(impression_horizon()); at < customer.impressions.size();
       ++at) {
    const Exposure shown = customer.impressions[at];
    if (shown.scenario != number) continue;
    IgnoredItem& ignored = items[shown.item];
    if (shown.time > ignored.clicked && ++ignored.times == after) ignored = {ignored.clicked, shown.time};
  }
  std::vector<std::string> names;
  for (const auto& [item, ignored] : items) {
    if (ignored.rests_from > earlier_by(kRestingTime, clock_.newest())) names.emplace_back(item);
  }
  return names;
}

const std::string* Books::arm_of(const NameDigest& user, const std::string& experiment) const {
  Customer scratch;
  return experiments_.arm_of(customers_.peek(user, scratch), experiment);
}

void Books::export_events(const NameDigest& user, std::vector<Event>& events) const {
  Customer scratch;
  const Customer& customer = customers_.peek(user, scratch);
  for (const Statement& statement : customer.ledger.statements()) events.push_back(statement.as_event());
  std::map<std::pair<Time, std::string>, std::size_t> interactions;
  for (std::size_t at = 0; at < events.size(); ++at) {
    if (events[at].action == Action::kInteract) interactions.try_emplace({*events[at].time, events[at].item}, at);
  }
  for (std::size_t at = 0; at < customer.impressions.size(); ++at) {
    const Exposure shown = customer.impressions[at];
    events.push_back({.action = Action::kImpression,
                      .item = std::string(shown.item),
                      .time = shown.time,
                      .scenario = totals_.name_of(shown.scenario),
                      .position = shown.place});
  }
  // A click is exported as part of its interaction. It becomes an event of its own only if the cell no longer has that.
  for (std::size_t at = 0; at < customer.clicks.size(); ++at) {
    const Exposure click = customer.clicks[at];
    const auto found = interactions.find({click.time, std::string(click.item)});
    if (found != interactions.end() && click.is_inferred) continue;
    Event* event = found == interactions.end() ? nullptr : &events[found->second];
    if (event == nullptr) {
      event = &events.emplace_back(Event{.item = std::string(click.item), .type = "click", .time = click.time});
    } else if (!event->scenario.empty()) {
      event = &events.emplace_back(Event(*event));
    }
    event->scenario = click.is_inferred ? "" : totals_.name_of(click.scenario);
  }
}

Tallies Books::sales() const {
  Tallies all;
  totals_.add_sales_to(all);
  experiments_.add_sales_to(all);
  return all;
}

Outcomes Books::outcomes(const Scenarios& scenarios, bool by_day) const {
  const Exchange exchange(settings_.exchange_rates, sales());
  Outcomes all{.currency = exchange.report_currency()};
  totals_.report(scenarios, exchange, by_day, all);
  experiments_.report(exchange, all);
  return all;
}

std::vector<Currency> Books::currencies_apart() const {
  const Tallies all = sales();
  std::vector<Currency> currencies;
  for (const auto& apart : Exchange(settings_.exchange_rates, all).outcome_of(all).revenue_apart)
    currencies.push_back(apart.first);
  return currencies;
}

void Books::verify(std::vector<std::string>& differences) const {
  customers_.for_each([&](const NameDigest&, const Customer& customer) {
    const std::span<const Statement> statements = customer.ledger.statements();
    if (!std::ranges::equal(statements, settle_statements(statements, orders_expire()), {}, &Statement::booking,
                            &SettledStatement::booking))
      differences.push_back("the order lines of user " + customer.name + " differ");
  });
}

}  // namespace freshet
