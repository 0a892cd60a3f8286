#include "engine/cells/books/attribution.h"

#include <algorithm>

namespace freshet {
namespace {

// Whether the list already has this exposure. Unless `from_any_source` is set, the source must match too.
bool has_duplicate(const Exposures& list, const Exposure& exposure, bool from_any_source) {
  for (std::size_t at = list.count_until(exposure.time); at > 0; --at) {
    const Exposure old = list[at - 1];
    if (old.time != exposure.time) break;
    if (old.item == exposure.item && old.is_inferred == exposure.is_inferred &&
        (old.is_inferred || old.scenario == exposure.scenario) && (from_any_source || old.source == exposure.source))
      return true;
  }
  return false;
}

// Returns the list position of the newest impression that the click can have come from, or 0 if there is none.
std::uint8_t place_of_matching_impression(const Exposures& impressions, const Exposure& click) {
  for (std::size_t at = impressions.count_until(click.time); at > 0; --at) {
    const Exposure shown = impressions[at - 1];
    if (shown.time < earlier_by(Attribution::kClickWindow, click.time)) break;
    if (shown.item == click.item && shown.scenario == click.scenario && shown.is_counted) return shown.place;
  }
  return 0;
}

// An exposure that owns the name of its item.
struct MovedExposure {
  Exposure exposure;
  std::string item;

  Exposure from(Source source) const {
    return {exposure.time, item, exposure.scenario, source, exposure.is_inferred, exposure.is_counted, exposure.place};
  }
};

std::vector<MovedExposure> take_exposures(Exposures& list, const Handover& handover) {
  const auto is_taken = [&handover](const Exposure& each) { return handover.takes(each.source, each.time); };
  std::vector<MovedExposure> taken;
  for (std::size_t at = list.count_before(handover.first), end = list.count_until(handover.last); at < end; ++at) {
    if (is_taken(list[at])) taken.push_back({list[at], std::string(list[at].item)});
  }
  if (!taken.empty()) list.erase_if(is_taken);
  return taken;
}

}  // namespace

void Attribution::count(Customer& customer, const Exposure& exposure, const Tally& more) {
  totals_.count(exposure.scenario, exposure.time, more);
  totals_.count_place(exposure.scenario, exposure.place, more);
  experiments_.count(customer, exposure, more);
}

void Attribution::count(Customer& customer, const Statement& line, const Booking& booking, int sign) {
  if (!booking.is_line) return;
  totals_.count(line.credit, booking.placed_at, Tally::of(booking, sign), line.currency);
  experiments_.count_sale(customer, line.currency, booking, sign);
}

bool Attribution::add_impression(Customer& customer, Exposure impression) {
  Exposures& impressions = customer.impressions;
  // The same impression may arrive twice, once with only the alias and once with the account. Keep both, but count one.
  impression.is_counted = !has_duplicate(impressions, impression, true);
  if (!impression.is_counted && has_duplicate(impressions, impression, false)) return false;
  if (impressions.size() == Exposures::kMost) {
    const Time cut = impressions.forgotten_until = impressions[Exposures::kMost / 4].time;
    impressions.erase_if([cut](const Exposure& old) { return old.time <= cut; });
  }
  impressions.add(impression);
  if (impression.is_counted) count(customer, impression, {.impressions = 1});
  revise_clicks(customer, impression.item, impression.time, impression.time + kClickWindow, true);
  return true;
}

bool Attribution::add_click(Customer& customer, Exposure click) {
  Exposures& clicks = customer.clicks;
  if (has_duplicate(clicks, click, false)) return false;
  if (clicks.size() == Exposures::kMost)
    forget_clicks(customer, clicks.forgotten_until = clicks[Exposures::kMost / 4].time);
  click.is_counted = false;
  clicks.add(click);
  revise_clicks(customer, click.item, click.time, click.time, click.is_inferred && click.scenario == kNoScenario);
  return true;
}

// Recounts the item's clicks, after its clicks between these times changed, or the impressions that they came from.
void Attribution::revise_clicks(Customer& customer, std::string_view item, Time from, Time until,
                                bool impressions_changed) {
  Exposures& clicks = customer.clicks;
  if (clicks.count_before(from) == clicks.size()) return;
  const auto last_shown_in = [&impressions = customer.impressions, item, this](Time time) {
    std::optional<Exposure> last;
    for (std::size_t at = impressions.count_until(time); at > 0; --at) {
      const Exposure each = impressions[at - 1];
      if (each.time < (last ? last->time : earlier_by(kClickWindow, time))) break;
      if (each.item == item && (!last || totals_.name_of(each.scenario) < totals_.name_of(last->scenario))) last = each;
    }
    return last ? last->scenario : kNoScenario;
  };
  std::map<ScenarioId, Time> last_clicked;
  bool credits_may_change = false;
  for (std::size_t at = clicks.count_before(earlier_by(kClickWindow, from)),
                   end = clicks.count_until(until + kClickWindow);
       at < end; ++at) {
    const Exposure old = clicks[at];
    if (old.item != item) continue;
    Exposure now = old;
    if (old.time >= from) {
      if (old.is_inferred && impressions_changed && old.time <= until) now.scenario = last_shown_in(old.time);
      if (old.time <= until) now.place = place_of_matching_impression(customer.impressions, now);
      const auto before = last_clicked.find(now.scenario);
      now.is_counted = now.scenario != kNoScenario &&
                       (before == last_clicked.end() || before->second < earlier_by(kClickWindow, old.time));
      if (old.is_counted) count(customer, old, {.clicks = -1});
      if (now.is_counted) count(customer, now, {.clicks = 1});
      clicks.revise(at, now);
      credits_may_change |= old.scenario != kNoScenario || now.scenario != kNoScenario;
    }
    last_clicked[now.scenario] = old.time;
  }
  if (credits_may_change) revise_credits(customer, from, until);
}

ScenarioId Attribution::credit_for(const Customer& customer, const Statement& line) const {
  const Time placed_at = line.booking.placed_at;
  std::optional<Exposure> last;
  std::optional<std::uint64_t> product;
  for (std::size_t at = customer.clicks.count_until(placed_at); at > 0; --at) {
    const Exposure click = customer.clicks[at - 1];
    if (click.time < (last ? last->time : earlier_by(window_, placed_at))) break;
    if (click.scenario == kNoScenario) continue;
    if (click.item != line.item) {
      if (!product) product = product_of_(line.item);
      if (product_of_(click.item) != product) continue;
    }
    // Break ties by the scenario's name, so that the result does not depend on the order of arrival.
    if (!last || totals_.name_of(click.scenario) < totals_.name_of(last->scenario)) last = click;
  }
  return last ? last->scenario : line.keeps_credit ? line.credit : kNoScenario;
}

// Attributes order lines again, after clicks between these times were added, changed or removed.
void Attribution::revise_credits(Customer& customer, Time from, Time until) {
  for (Statement& line : customer.ledger.statements_from(from)) {
    const Booking& booking = line.booking;
    if (!booking.is_line || booking.placed_at < from || earlier_by(window_, booking.placed_at) > until) continue;
    const ScenarioId credit = credit_for(customer, line);
    if (credit == line.credit) continue;
    totals_.count(std::exchange(line.credit, credit), booking.placed_at, Tally::of(booking, -1), line.currency);
    totals_.count(credit, booking.placed_at, Tally::of(booking, +1), line.currency);
  }
}

void Attribution::rebook(Customer& customer, Statement& line, const Booking& before) {
  count(customer, line, before, -1);
  if (line.booking.is_line) line.credit = credit_for(customer, line);
  count(customer, line, line.booking, +1);
}

void Attribution::hand_over_exposures(Customer& giver, Customer& taker, const Handover& handover) {
  const std::vector<MovedExposure> clicks = take_exposures(giver.clicks, handover);
  const std::vector<MovedExposure> impressions = take_exposures(giver.impressions, handover);
  for (const MovedExposure& moved : impressions) {
    const Exposure impression = moved.from(handover.to.source);
    if (!has_duplicate(giver.impressions, impression, true)) count(giver, impression, {.impressions = -1});
    revise_clicks(giver, moved.item, impression.time, impression.time + kClickWindow, true);
    experiments_.note_exposure(taker, impression);
    add_impression(taker, impression);
  }
  for (const MovedExposure& moved : clicks) {
    Exposure click = moved.from(handover.to.source);
    if (click.is_counted) count(giver, click, {.clicks = -1});
    revise_clicks(giver, moved.item, click.time, click.time, false);
    // An inferred click is matched with the new owner's impressions, unless its own impression may have expired.
    if (click.is_inferred && earlier_by(kClickWindow, click.time) >= giver.impressions.forgotten_until)
      click.scenario = kNoScenario;
    experiments_.note_exposure(taker, click);
    add_click(taker, click);
  }
  if (!clicks.empty()) revise_credits(giver, clicks.front().exposure.time, clicks.back().exposure.time);
}

void Attribution::forget_clicks(Customer& customer, Time until) const {
  if (customer.clicks.count_until(until) == 0) return;
  for (Statement& line : customer.ledger.statements_from(kNever)) {
    if (line.credit != kNoScenario && earlier_by(window_, line.booking.placed_at) <= until) line.keeps_credit = true;
  }
  customer.clicks.erase_if([until](const Exposure& click) { return click.time <= until; });
}

}  // namespace freshet
