#include "engine/models/feedback/position_bias.h"

#include <cmath>

namespace freshet {
namespace {

// The prior click rate of a scenario's first place is one in this many impressions.
constexpr double kPriorImpressions = 20;
// A place's click rate is smoothed towards its scenario's rate, with a prior worth this many clicks.
constexpr double kPriorClicksOfAPlace = 5;
// A scenario's counts are halved when they reach this many clicks, so that a new page layout is learned.
constexpr double kClicksRemembered = 20'000;

// The prior assumes that attention falls down a list, as it does on every page. With a flat prior, the items in good
// places would get the credit for those places, and it would take thousands of clicks to separate the two effects.
double usual_share_of(const ListPlace& place) {
  const double number = std::max<double>(place.place, 1);
  return 1 / std::sqrt(number * std::sqrt(number));
}

}  // namespace

float PositionBias::of(const ListPlace& place) const {
  const auto found = scenarios_.find(place.scenario);
  if (found == scenarios_.end()) return static_cast<float>(usual_share_of(place) / kPriorImpressions);
  const Sums &all = found->second.all, &own = found->second.slots[slot_of(place)];
  const double usual = usual_share_of(place) * (all.clicks + 1) / (all.appeal + kPriorImpressions);
  return static_cast<float>((own.clicks + kPriorClicksOfAPlace) / (own.appeal + kPriorClicksOfAPlace / usual));
}

void PositionBias::count_impression(const ListPlace& place, float appeal) {
  Places& places = scenarios_[place.scenario];
  places.all.appeal += appeal * usual_share_of(place);
  places.slots[slot_of(place)].appeal += appeal;
}

void PositionBias::count_click(const ListPlace& place) {
  Places& places = scenarios_[place.scenario];
  ++places.slots[slot_of(place)].clicks;
  if (++places.all.clicks < kClicksRemembered) return;
  places.all = {places.all.clicks / 2, places.all.appeal / 2};
  for (Sums& sums : places.slots) sums = {sums.clicks / 2, sums.appeal / 2};
}

void PositionBias::write(ByteWriter& out) const {
  out.put(scenarios_.size());
  for (const auto& [scenario, places] : scenarios_) {
    out.put(scenario);
    out.put(places);
  }
}

void PositionBias::read(ByteReader& in) {
  for (auto left = in.get<std::size_t>(); left > 0; --left) in.get(scenarios_[in.get<ScenarioId>()]);
}

}  // namespace freshet
