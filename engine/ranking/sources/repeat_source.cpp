#include "engine/ranking/sources/repeat_source.h"

#include "engine/ranking/spans.h"

namespace freshet {

RepeatSource::RepeatSource(FeatureSchema& schema)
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

void RepeatSource::propose(const ListRequest& request, Candidates& candidates) {
  constexpr std::size_t kMostCells = 2000, kNewest = 30, kMostRepeated = 60;
  constexpr float kPerMinuteLately = -1.0F / (21 * 24 * 60), kPerMinuteThisYear = -1.0F / (150 * 24 * 60);
  own_.clear();
  if (!request.eligibility.may_allow_seen()) return;
  const std::span<const Cell> recent = request.subject.recent.last(std::min(kMostCells, request.subject.recent.size()));
  float repeated = 0;
  for (std::uint32_t place = 0; place < recent.size(); ++place) {
    const Cell& cell = recent[recent.size() - 1 - place];
    Own own{&cell, place, 0, 0, 0, cell.time};
    for (const Fact& fact : request.subject.facts_of(cell, facts_)) {
      const float minutes = minutes_between(fact.time, request.now);
      ++own.times;
      own.lately += rough_exp2(kPerMinuteLately * minutes);
      own.this_year += rough_exp2(kPerMinuteThisYear * minutes);
      own.first = std::min(own.first, fact.time);
    }
    repeated += static_cast<float>(own.times > 1);
    if (request.eligibility.allows(cell.id)) own_.push_back(own);
  }
  repeat_rate_ = (repeated + 2 * request.view.cells.catalog().repeat_rate()) / static_cast<float>(recent.size() + 2);

  items_.clear();
  const std::size_t newest = std::min(kNewest, own_.size());
  for (const Own& own : std::span(own_).first(newest)) items_.push_back(own.cell->id);
  const auto strength = [older = own_.data() + newest](std::size_t at) {
    return older[at].times > 1 ? older[at].this_year : 0;
  };
  for (const std::size_t at : top_.find(own_.size() - newest, kMostRepeated, strength))
    items_.push_back(own_[newest + at].cell->id);
  candidates.propose(items_, Reason::kAgain);
}

std::array<float, RepeatSource::kFeatures> RepeatSource::features_of(const ListRequest& request, const Own& own) const {
  // Spans of under an hour look alike: a list is used a little after it is made, and a request's session has no times.
  const float age = rough_log2(1 + minutes_between(own.cell->time, request.now) / 60);
  const float rhythm =
      rough_log2(1 + minutes_between(own.first, own.cell->time) / (60 * std::max(1.0F, own.times - 1)));
  const Catalog& catalog = request.view.cells.catalog();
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
  features[kOfItem] =
      3 * (static_cast<float>(totals.repeaters) + 3 * catalog.repeat_rate()) / static_cast<float>(totals.users + 3);
  features[kOfUser] = 3 * repeat_rate_;
  return features;
}

void RepeatSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  if (own_.empty()) return;
  std::array<float*, kFeatures> columns{};
  std::ranges::transform(features_, columns.begin(),
                         [&table](std::size_t feature) { return table.add_column(feature); });
  places_.resize(std::max(places_.size(), request.view.cells.catalog().size()));
  for (std::uint32_t place = 0; const Own& own : own_) places_[own.cell->id] = ++place;
  for (std::size_t at = 0; const ItemId item : candidates.items()) {
    const auto features =
        places_[item] == 0 ? std::array<float, kFeatures>() : features_of(request, own_[places_[item] - 1]);
    for (std::size_t feature = 0; feature < kFeatures; ++feature) columns[feature][at] = features[feature];
    ++at;
  }
  for (const Own& own : own_) places_[own.cell->id] = 0;
  candidates.claim(Reason::kAgain, columns[kSeen]);
}

}  // namespace freshet
