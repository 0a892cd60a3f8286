#include "engine/cells/books/shown_lists.h"

#include "engine/cells/books/attribution.h"

namespace freshet {
namespace {

// This covers some dozens of lists. Older ones add little to the user's cells, and cost as much as recent ones.
constexpr std::size_t kMostRecentShowings = 400;

// Returns the index of the newest impression that the click can have come from, ignoring the one at `left_out`.
std::optional<std::size_t> matching_impression(const Exposures& impressions, const Exposure& click,
                                               std::size_t left_out = SIZE_MAX) {
  for (std::size_t at = impressions.count_until(click.time); at > 0; --at) {
    const Exposure shown = impressions[at - 1];
    if (shown.time < earlier_by(Attribution::kClickWindow, click.time)) break;
    if (at - 1 != left_out && shown.item == click.item &&
        (click.scenario == kNoScenario || shown.scenario == click.scenario))
      return at - 1;
  }
  return std::nullopt;
}

// Counts the clicks on the impression's item and scenario, from the impression's time up to `until`.
std::size_t count_clicks_on(const Exposures& clicks, const Exposure& shown, Time until) {
  std::size_t count = 0;
  for (std::size_t at = clicks.count_before(shown.time), end = clicks.count_until(until); at < end; ++at)
    count += static_cast<std::size_t>(clicks[at].item == shown.item && clicks[at].scenario == shown.scenario);
  return count;
}

// Calls `visit` with the index of each impression in the same list as `shown`.
template <class Visit>
void for_each_in_list(const Exposures& impressions, const Exposure& shown, const Visit& visit) {
  // In a log without times, all of a user's impressions form one list, so the search through it must be bounded.
  const std::size_t end = impressions.count_until(shown.time);
  for (std::size_t at = std::max(impressions.count_before(shown.time), end - std::min(end, kMostRecentShowings));
       at < end; ++at) {
    if (impressions[at].scenario == shown.scenario && impressions[at].is_counted) visit(at);
  }
}

ListPlace list_place_of(const Exposures& impressions, const Exposure& shown) {
  std::size_t size = 0;
  for_each_in_list(impressions, shown, [&size](std::size_t) { ++size; });
  return {shown.scenario, shown.place, static_cast<std::uint8_t>(std::min<std::size_t>(size, kLastPlace))};
}

}  // namespace

std::optional<ListPlace> place_of_click(const Customer& customer, const Exposure& click) {
  const std::optional<std::size_t> at = matching_impression(customer.impressions, click);
  if (!at) return std::nullopt;
  const Exposure shown = customer.impressions[*at];
  if (count_clicks_on(customer.clicks, shown, shown.time + Attribution::kClickWindow) > 1) return std::nullopt;
  return list_place_of(customer.impressions, shown);
}

std::optional<ListPlace> place_of_earlier_click(const Customer& customer, const Exposure& impression) {
  const Exposures& clicks = customer.clicks;
  const std::size_t added = customer.impressions.count_until(impression.time) - 1;
  for (std::size_t at = clicks.count_before(impression.time),
                   end = clicks.count_until(impression.time + Attribution::kClickWindow);
       at < end; ++at) {
    const Exposure click = clicks[at];
    if (click.item != impression.item || click.scenario != impression.scenario) continue;
    if (matching_impression(customer.impressions, click, added)) break;
    return list_place_of(customer.impressions, impression);
  }
  return std::nullopt;
}

std::optional<ClickedList> find_clicked_list(const Customer& customer, const Catalog& catalog, const Exposure& click) {
  const Exposures& impressions = customer.impressions;
  const std::optional<std::size_t> clicked = matching_impression(impressions, click);
  if (!clicked) return std::nullopt;
  const Exposure shown = impressions[*clicked];
  const ListPlace place = list_place_of(impressions, shown);
  ClickedList list;
  for_each_in_list(impressions, shown, [&](std::size_t at) {
    const Exposure each = impressions[at];
    const ItemId item = catalog.find(each.item);
    if (item == kNoId || count_clicks_on(customer.clicks, each, each.time + Attribution::kClickWindow) > 0) return;
    list.entries.push_back({each.time, item, {each.scenario, each.place, place.list_size}, each.item == click.item});
  });
  return list;
}

void find_recent_showings(const Customer& customer, const Catalog& catalog, Time before,
                          std::vector<Showing>& showings) {
  const Exposures &impressions = customer.impressions, &clicks = customer.clicks;
  showings.clear();
  const std::size_t end = impressions.count_before(before), first = end - std::min(end, kMostRecentShowings);
  if (first == end) return;
  for (std::size_t at = first, list_end = first, list_size = 0; at < end; ++at) {
    const Exposure shown = impressions[at];
    if (at == list_end) {
      while (list_end < end && impressions[list_end].time == shown.time &&
             impressions[list_end].scenario == shown.scenario)
        ++list_end;
      list_size = std::min<std::size_t>(list_end - at, kLastPlace);
    }
    if (const ItemId item = catalog.find(shown.item); item != kNoId && shown.is_counted)
      showings.push_back({shown.time, item, {shown.scenario, shown.place, static_cast<std::uint8_t>(list_size)}});
  }
  for (std::size_t at = clicks.count_before(impressions[first].time), last = clicks.count_before(before); at < last;
       ++at) {
    const Exposure click = clicks[at];
    const ItemId item = click.is_counted ? catalog.find(click.item) : kNoId;
    for (auto shown = std::make_reverse_iterator(std::ranges::upper_bound(showings, click.time, {}, &Showing::time));
         item != kNoId && shown != showings.rend() && shown->time >= earlier_by(Attribution::kClickWindow, click.time);
         ++shown) {
      if (shown->item != item) continue;
      shown->is_clicked = true;
      break;
    }
  }
}

}  // namespace freshet
