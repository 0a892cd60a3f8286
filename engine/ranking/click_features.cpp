#include "engine/ranking/click_features.h"

#include <cfloat>

#include "engine/base/random.h"
#include "engine/ranking/spans.h"

namespace freshet {
namespace {

// The choice ranker's score already summarises its features, so they start with a weight of 0 in the click ranker.
FeatureSchema copy_with_zero_weights(const FeatureSchema& schema) {
  FeatureSchema copy;
  for (const FeatureSchema::Feature& feature : schema.features()) copy.add(feature.name);
  return copy;
}

}  // namespace

ClickFeatures::ClickFeatures(const View& view, const FeatureSchema& of_choices)
    : schema_(copy_with_zero_weights(of_choices)),
      choice_(schema_.add("chance_of_choice", 0.5F)),
      place_(schema_.add("place", -0.5F)),
      first_place_(schema_.add("below_first_place")),
      appeals_{schema_.add("appeal_30m"), schema_.add("appeal_2h"), schema_.add("appeal_12h", 0.5F),
               schema_.add("appeal_7d", 0.5F)},
      expected_{schema_.add("shown_30m"), schema_.add("shown_2h"), schema_.add("shown_12h"), schema_.add("shown_7d")},
      shown_age_(schema_.add("shown_age")),
      skips_(schema_.add("passes")),
      since_skipped_(schema_.add("since_passed")),
      tag_affinity_(schema_.add("tag_affinity", 1)),
      attribute_affinity_(schema_.add("attribute_affinity", 0.5F)),
      impression_count_(schema_.add("impressions_of_user")),
      click_propensity_(schema_.add("keenness")),
      in_scenario_(schema_.add("appeal_in_scenario", 0.5F)),
      in_context_(schema_.add("appeal_in_context", 0.5F)),
      scenario_marks_{schema_.add("scenario_1"), schema_.add("scenario_2"), schema_.add("scenario_3"),
                      schema_.add("scenario_4")},
      table_(schema_.width()),
      impressions_(view) {}

const FeatureTable& ClickFeatures::describe(Evidence& evidence, std::span<const ItemId> items,
                                            const FeatureTable& of_choices, std::span<const float> chances,
                                            std::span<const Showing> shown) {
  table_.reset(items.size());
  std::ranges::copy(of_choices.shared(), table_.shared().begin());
  for (const std::size_t feature : of_choices.with_column())
    std::copy_n(of_choices.column(feature), items.size(), table_.add_column(feature));

  // The chance is taken relative to the best, so that it means the same for any set of candidates. The floor keeps new
  // items from being buried.
  constexpr float kLeastChance = 0.02F;
  const float per_best = 1 / std::max(FLT_MIN, std::ranges::max(chances.first(items.size())));
  std::ranges::transform(chances.first(items.size()), table_.add_column(choice_),
                         [per_best](float chance) { return rough_log(kLeastChance + per_best * chance); });
  if (!shown.empty() && shown[0].shown.place > 0) {
    std::ranges::transform(shown, table_.add_column(place_),
                           [](const Showing& each) { return rough_log(std::max<float>(1, each.shown.place)); });
    std::ranges::transform(shown, table_.add_column(first_place_),
                           [](const Showing& each) { return each.shown.place > 1 ? 1.0F : 0.0F; });
  }
  // A few pseudo-random signs for each scenario let the hidden layer tell the scenarios apart.
  const std::uint64_t signs = Random{evidence.shown_in()}.next();
  for (std::size_t mark = 0; mark < kScenarioMarks; ++mark)
    table_.shared()[scenario_marks_[mark]] = (signs >> mark & 1) != 0 ? 0.5F : -0.5F;

  impressions_.reset(evidence.user(), shown.empty() ? INT64_MAX : shown[0].time);
  describe_items(evidence, items, shown);
  describe_user(evidence, items);
  describe_contexts(evidence, items);
  return table_;
}

void ClickFeatures::describe_items(Evidence& evidence, std::span<const ItemId> items, std::span<const Showing> shown) {
  const Feedback& feedback = evidence.view.feedback;
  rates_.resize(items.size());
  for (std::size_t at = 0; at < items.size(); ++at) {
    rates_[at] = feedback.rates_of(items[at], evidence.now());
    // In training, the counts already include this impression. Subtract it, since it was unknown when the list was
    // made.
    const float own = shown.empty() ? 0 : feedback.position_bias().of(shown[at].shown);
    for (float& expected : rates_[at].expected) expected = std::max(0.0F, expected - own);
  }
  for (std::size_t half_life = 0; half_life < kHalfLives; ++half_life) {
    std::ranges::transform(rates_, table_.add_column(appeals_[half_life]),
                           [half_life](const Feedback::Rates& rates) { return rough_log(rates.appeal(half_life)); });
    constexpr float kFewestExpected = 0.1F;
    std::ranges::transform(rates_, table_.add_column(expected_[half_life]), [half_life](const Feedback::Rates& rates) {
      return rough_log(kFewestExpected + rates.expected[half_life]) / 3;
    });
  }
  std::ranges::transform(rates_, table_.add_column(shown_age_), [now = evidence.now()](const Feedback::Rates& rates) {
    return 3 * (rates.empty() ? 0 : log_span(rates.first_shown, now)) - 2;
  });
}

void ClickFeatures::describe_user(Evidence& evidence, std::span<const ItemId> items) {
  table_.shared()[impression_count_] = rough_log(1 + static_cast<float>(impressions_.size())) / 4;
  table_.shared()[click_propensity_] = rough_log(impressions_.click_propensity());
  if (impressions_.size() == 0) return;
  float *const skips = table_.add_column(skips_), *const since = table_.add_column(since_skipped_);
  float *const tags = table_.add_column(tag_affinity_), *const attributes = table_.add_column(attribute_affinity_);
  for (std::size_t at = 0; at < items.size(); ++at) {
    const ImpressionHistory::Skips skipped = impressions_.skips_of(items[at]);
    skips[at] = rough_log(1 + skipped.times);
    since[at] = skipped.last == kNever ? 0 : 2 * std::max(0.0F, 1 - log_span(skipped.last, evidence.now()));
    const ImpressionHistory::Affinity affinity = impressions_.affinity_for(items[at]);
    tags[at] = affinity.tags;
    attributes[at] = affinity.attributes;
  }
}

void ClickFeatures::describe_contexts(Evidence& evidence, std::span<const ItemId> items) {
  const ContextCounts& counts = evidence.view.feedback.contexts();
  float *const in_scenario = table_.add_column(in_scenario_), *const in_context = table_.add_column(in_context_);
  for (std::size_t at = 0; at < items.size(); ++at) {
    const std::span<const ContextCounts::Entry> row = counts.row_of(items[at], row_);
    in_scenario[at] = counts.click_lift(row, ContextCounts::key_of(evidence.shown_in()));
    in_context[at] = 0;
    for (const ContextCounts::Known& known : evidence.context()) in_context[at] += counts.click_lift(row, known.key);
  }
}

}  // namespace freshet
