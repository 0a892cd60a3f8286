#include "engine/ranking/features/repeat_features.h"

#include "engine/ranking/spans.h"

namespace freshet {

RepeatFeatures::RepeatFeatures(FeatureSchema& schema)
    : features_{schema.add("seen_before"),
                schema.add("own_times", 1),
                schema.add("own_times_lately", 0.5F),
                schema.add("own_times_this_year"),
                schema.add("own_place"),
                schema.add("own_nearness"),
                schema.add("own_age"),
                schema.add("own_rhythm"),
                schema.add("own_due", 0.5F),
                schema.add("own_value"),
                schema.add("item_repeat_rate", 0.5F),
                schema.add("user_repeat_rate")} {}

std::array<float, RepeatFeatures::kFeatures> RepeatFeatures::features_of(Evidence& evidence, const OwnItems::Own& own) {
  constexpr std::uint32_t kPriorRepeaters = 3;  // An item's repeat rate is smoothed towards that of all items.
  // Measure in hours, so that shorter spans look alike. A list is used a little after it is made, and the session in a
  // request has no times.
  const float age = rough_log2(1 + minutes_between(own.cell->time, evidence.now()) / 60);
  const float rhythm =
      rough_log2(1 + minutes_between(own.first, own.cell->time) / (60 * std::max(1.0F, own.times - 1)));
  const Catalog& catalog = evidence.view.cells.catalog();
  const ItemTotals& totals = catalog.totals(own.cell->id);
  std::array<float, kFeatures> features{};
  features[kSeen] = 1;
  features[kTimes] = rough_log2(own.times) / 2;
  features[kTimesLately] = rough_log2(1 + 2 * own.lately) / 2;
  features[kTimesThisYear] = rough_log2(1 + own.this_year) / 2;
  features[kPlace] = rough_log2(1 + static_cast<float>(own.place)) / 4;
  features[kNearness] = 1 / (1 + static_cast<float>(own.place));
  features[kAge] = age / 8;
  features[kRhythm] = rhythm / 8;
  features[kDue] = own.times > 1 ? std::clamp((age - rhythm) / 2, -2.0F, 1.5F) : 0;
  features[kValue] = own.cell->rated() ? 0 : rough_log2(static_cast<float>(own.cell->value) / 100) / 2;
  features[kOfItem] = 3 * (static_cast<float>(totals.repeaters) + kPriorRepeaters * catalog.repeat_rate()) /
                      static_cast<float>(totals.users + kPriorRepeaters);
  features[kOfUser] = 3 * evidence.own_items().repeat_rate();
  return features;
}

void RepeatFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  const std::span<const OwnItems::Own> all = evidence.own_items().newest_first();
  if (all.empty()) return;
  std::array<float*, kFeatures> columns{};
  std::ranges::transform(features_, columns.begin(),
                         [&table](std::size_t feature) { return table.add_column(feature); });
  places_.resize(std::max(places_.size(), evidence.view.cells.catalog().size()));
  for (std::uint32_t place = 0; const OwnItems::Own& own : all) places_[own.cell->id] = ++place;
  for (std::size_t at = 0; const ItemId item : items) {
    const auto features =
        places_[item] == 0 ? std::array<float, kFeatures>() : features_of(evidence, all[places_[item] - 1]);
    for (std::size_t feature = 0; feature < kFeatures; ++feature) columns[feature][at] = features[feature];
    ++at;
  }
  for (const OwnItems::Own& own : all) places_[own.cell->id] = 0;
  table.offer_reason(Reason::kAgain, columns[kSeen]);
}

}  // namespace freshet
