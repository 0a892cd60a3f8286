#include "engine/cells/books/experiments.h"

#include <algorithm>

namespace freshet {
namespace {

constexpr Money kCent = kMoneyUnit / 100;

template <class Enrolments>
auto enrolment_in(Enrolments& enrolments, std::uint32_t experiment) {
  return std::ranges::find(enrolments, experiment, [](const Enrolment& each) { return each.first.experiment; });
}

// Adds the order lines that were placed in [from, until).
void add_lines_between(const Ledger& ledger, Time from, Time until, int sign, Tallies& tallies) {
  for (const Statement& line : ledger.statements_from(from)) {
    if (line.booking.is_line && line.booking.placed_at >= from && line.booking.placed_at < until)
      tallies[line.currency].add(Tally::of(line.booking, sign));
  }
}

}  // namespace

void Experiments::Arm::add(const Tallies& user, int sign) {
  Tally all;
  for (const auto& [currency, tally] : user) {
    tallies[currency].add(tally, sign);
    all.add(tally);
    for (const auto& [other, beside] : user) {
      if (tally.revenue == 0 || beside.revenue == 0) continue;
      revenue_products[{currency, other}] +=
          static_cast<unsigned __int128>(sign * (tally.revenue / kCent)) * (beside.revenue / kCent);
    }
  }
  tallies[{}].users += sign;
  purchase_squares += __int128{sign} * all.purchases * all.purchases;
  click_squares += __int128{sign} * all.clicks * all.clicks;
}

Experiments::Experiments(ScenarioTotals& totals, Tables& tables)
    : totals_(totals), record_(tables, TableTag::kExperiments, [this](ByteWriter& out) { write(out); }) {
  record_.load([this](ByteReader& in) { read(in); });
}

void Experiments::write(ByteWriter& out) const {
  out.put(begun_);
  for (const auto& [name, running] : running_) {
    out.put_all(name);
    out.put_all(running.definition);
    out.put(running.number);
    out.put(running.after);
    out.put(running.arms.size());
    for (const auto& [scenario, arm] : running.arms) {
      out.put(scenario);
      write_tallies(arm.tallies, out);
      out.put(arm.purchase_squares);
      out.put(arm.click_squares);
      out.put(arm.revenue_products.size());
      for (const auto& [currencies, product] : arm.revenue_products) {
        out.put(currencies.first);
        out.put(currencies.second);
        out.put(product);
      }
    }
  }
}

void Experiments::read(ByteReader& in) {
  in.get(begun_);
  while (!in.done()) {
    Running& running = running_[std::string(in.get_text())];
    in.get_all(running.definition);
    in.get(running.number);
    in.get(running.after);
    for (auto arms = in.get<std::size_t>(); arms > 0; --arms) {
      Arm& arm = running.arms[in.get<std::uint32_t>()];
      arm.tallies = read_tallies(in);
      in.get(arm.purchase_squares);
      in.get(arm.click_squares);
      for (auto products = in.get<std::size_t>(); products > 0; --products) {
        const auto first = in.get<Currency>(), second = in.get<Currency>();
        in.get(arm.revenue_products[{first, second}]);
      }
    }
  }
}

void Experiments::configure(const Scenarios& scenarios, const std::map<std::string, Time>& agreed_starts, Time now) {
  std::erase_if(running_, [&](const auto& running) { return !scenarios.experiments().contains(running.first); });
  for (const auto& [name, experiment] : scenarios.experiments()) {
    Running& running = running_[name];
    const auto agreed = agreed_starts.find(name);
    const bool is_agreed = agreed != agreed_starts.end();
    if (running.definition == experiment.definition && (!is_agreed || running.after == agreed->second)) continue;
    running = {experiment.definition, ++begun_, is_agreed ? agreed->second : now};
    for (const auto& arm : experiment.arms) running.arms[totals_.intern(arm.first, true)];
  }
}

// Ties are broken by the arm's name, so that the result does not depend on the order of arrival.
bool Experiments::is_earlier(const ArmExposure& left, const ArmExposure& right) const {
  if (left.time != right.time) return left.time < right.time;
  return totals_.name_of(static_cast<ScenarioId>(left.arm)) < totals_.name_of(static_cast<ScenarioId>(right.arm));
}

bool Experiments::note_exposure(Customer& customer, const Exposure& exposure) {
  bool changed = false;
  for (auto& [name, running] : running_) {
    if (running.counts(exposure) && !exposure.is_inferred)
      changed |= note_exposure(customer, running, {exposure.time, exposure.source, running.number, exposure.scenario});
  }
  return changed;
}

bool Experiments::note_exposure(Customer& customer, Running& running, const ArmExposure& arm_exposure) {
  const auto enrolment = enrolment_in(customer.enrolments, running.number);
  const bool is_first = enrolment == customer.enrolments.end() || is_earlier(arm_exposure, enrolment->first);
  // A later exposure matters only if a login could move the first one to another user and leave this one behind.
  if (!is_first && (enrolment->first.source == kOwnSource || enrolment->first.source == arm_exposure.source))
    return false;
  const auto known = std::ranges::find_if(customer.arm_exposures, [&arm_exposure](const ArmExposure& old) {
    return old.experiment == arm_exposure.experiment && old.source == arm_exposure.source;
  });
  if (known == customer.arm_exposures.end()) {
    customer.arm_exposures.push_back(arm_exposure);
  } else if (is_earlier(arm_exposure, *known)) {
    *known = arm_exposure;
  }
  if (is_first) enrol(customer, running, arm_exposure);
  return is_first;
}

// Moves the user to the arm of this exposure, together with what they have bought since it.
void Experiments::enrol(Customer& customer, Running& running, const ArmExposure& first) {
  auto enrolment = enrolment_in(customer.enrolments, running.number);
  if (enrolment == customer.enrolments.end()) {
    enrolment = customer.enrolments.insert(enrolment, {{.time = INT64_MAX}});
  } else {
    running.arms.at(enrolment->first.arm).add(enrolment->tallies, -1);
  }
  const Time before = std::exchange(enrolment->first, first).time;
  add_lines_between(customer.ledger, std::min(before, first.time), std::max(before, first.time),
                    first.time < before ? +1 : -1, enrolment->tallies);
  running.arms.at(first.arm).add(enrolment->tallies, +1);
}

void Experiments::add(Customer& customer, Running& running, Currency currency, const Tally& more) {
  const auto enrolment = enrolment_in(customer.enrolments, running.number);
  if (enrolment == customer.enrolments.end()) return;
  Arm& arm = running.arms.at(enrolment->first.arm);
  // Most updates are impressions, which affect no sum of squares.
  if (more == Tally{.impressions = more.impressions}) {
    arm.tallies[currency].add(more);
    return enrolment->tallies[currency].add(more);
  }
  arm.add(enrolment->tallies, -1);
  enrolment->tallies[currency].add(more);
  arm.add(enrolment->tallies, +1);
}

void Experiments::count(Customer& customer, const Exposure& exposure, const Tally& more) {
  for (auto& [name, running] : running_) {
    if (running.counts(exposure)) add(customer, running, {}, more);
  }
}

void Experiments::count_sale(Customer& customer, Currency currency, const Booking& booking, int sign) {
  for (auto& [name, running] : running_) {
    const auto enrolment = enrolment_in(customer.enrolments, running.number);
    if (enrolment != customer.enrolments.end() && booking.placed_at >= enrolment->first.time)
      add(customer, running, currency, Tally::of(booking, sign));
  }
}

void Experiments::give_arm_exposures(const Customer& giver, Customer& taker, const Handover& handover) {
  for (auto& [name, running] : running_) {
    for (const ArmExposure& arm_exposure : giver.arm_exposures) {
      if (arm_exposure.experiment == running.number && handover.takes(arm_exposure.source, arm_exposure.time))
        note_exposure(taker, running,
                      {arm_exposure.time, handover.to.source, arm_exposure.experiment, arm_exposure.arm});
    }
  }
}

void Experiments::close_handover(Customer& giver, Customer& taker, const Handover& handover) {
  const auto is_taken = [&handover](const ArmExposure& arm_exposure) {
    return handover.takes(arm_exposure.source, arm_exposure.time);
  };
  if (std::erase_if(giver.arm_exposures, is_taken) == 0) return;
  for (auto& [name, running] : running_) {
    const auto enrolment = enrolment_in(giver.enrolments, running.number);
    if (enrolment == giver.enrolments.end()) continue;
    // Take the giver out of the experiment, and enrol them again from the exposures that they have left.
    Tallies tallies = std::move(enrolment->tallies);
    running.arms.at(enrolment->first.arm).add(tallies, -1);
    add_lines_between(giver.ledger, enrolment->first.time, INT64_MAX, -1, tallies);
    giver.enrolments.erase(enrolment);
    for (const ArmExposure& arm_exposure : std::vector(giver.arm_exposures)) {
      if (arm_exposure.experiment == running.number) note_exposure(giver, running, arm_exposure);
    }
    for (const Exposures* exposures : {&giver.impressions, &giver.clicks}) {
      for (std::size_t at = exposures->count_until(running.after); at < exposures->size(); ++at) {
        if (const Exposure each = (*exposures)[at]; running.counts(each) && !each.is_inferred)
          note_exposure(giver, running, {each.time, each.source, running.number, each.scenario});
      }
    }
    // The totals of expired events stay with the giver if they are still enrolled, and otherwise go to the taker.
    const bool stays = enrolment_in(giver.enrolments, running.number) != giver.enrolments.end();
    for (const auto& [currency, tally] : tallies) add(stays ? giver : taker, running, currency, tally);
  }
}

void Experiments::forget_ended(Customer& customer) const {
  const auto has_ended = [this](const ArmExposure& arm_exposure) {
    return std::ranges::none_of(running_,
                                [&](const auto& each) { return each.second.number == arm_exposure.experiment; });
  };
  std::erase_if(customer.arm_exposures, has_ended);
  std::erase_if(customer.enrolments, [&](const Enrolment& enrolment) { return has_ended(enrolment.first); });
}

const std::string* Experiments::arm_of(const Customer& customer, const std::string& experiment) const {
  const auto enrolment = enrolment_in(customer.enrolments, running_.at(experiment).number);
  return enrolment == customer.enrolments.end() ? nullptr
                                                : &totals_.name_of(static_cast<ScenarioId>(enrolment->first.arm));
}

void Experiments::add_sales_to(Tallies& sales) const {
  for (const auto& [name, running] : running_) {
    for (const auto& [scenario, arm] : running.arms) {
      for (const auto& [currency, tally] : arm.tallies) {
        if (!tally.empty()) sales[currency].add(tally);
      }
    }
  }
}

void Experiments::report(const Exchange& exchange, Outcomes& outcomes) const {
  constexpr double kSquareCentsPerUnit = 1e4;
  for (const auto& [name, running] : running_) {
    outcomes.experiment_starts[name] = running.after;
    for (const auto& [scenario, arm] : running.arms) {
      double revenue_squares = 0;
      for (const auto& [currencies, product] : arm.revenue_products) {
        revenue_squares += static_cast<double>(static_cast<__int128>(product)) *
                           exchange.rate_of(currencies.first).value_or(0) *
                           exchange.rate_of(currencies.second).value_or(0);
      }
      outcomes.experiments[name][totals_.name_of(static_cast<ScenarioId>(scenario))] = {
          exchange.outcome_of(arm.tallies),
          {static_cast<double>(arm.purchase_squares), revenue_squares / kSquareCentsPerUnit,
           static_cast<double>(arm.click_squares)}};
    }
  }
}

}  // namespace freshet
