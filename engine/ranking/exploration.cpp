#include "engine/ranking/exploration.h"

#include <numeric>

namespace freshet {
namespace {

// This many top candidates calibrate the conversion from appeal to the ranker's scores.
constexpr std::size_t kCalibratingItems = 10;
// The first explored item ranks below kSafePlaces of the ranker's best. At full strength, each further one ranks below
// kPlacesBetweenExplorers more of them.
constexpr float kSafePlaces = 2, kPlacesBetweenExplorers = 2;
constexpr std::size_t kMostExplorers = 16;
// The upper confidence bound lies this many standard deviations above the expected appeal.
constexpr float kOptimism = 1;

}  // namespace

void Exploration::raise(const Feedback& feedback, const ClickFeatures& features, std::span<const ItemId> items,
                        std::span<const float> click_values, float strength, std::span<float> scores) {
  raised_.clear();
  if (strength == 0) return;
  const auto fit_of = [&](std::size_t at) {
    const ImpressionHistory::Affinity affinity = features.impressions().affinity_for(items[at]);
    return click_values[at] * rough_exp(affinity.tags + affinity.attributes / 2);
  };
  const auto place_of = [strength](std::size_t explorer) {
    return static_cast<std::size_t>(kSafePlaces + kPlacesBetweenExplorers * static_cast<float>(explorer) / strength);
  };
  best_.resize(items.size());
  std::iota(best_.begin(), best_.end(), 0);
  const std::size_t ranked = std::min(items.size(), std::max(kCalibratingItems, place_of(kMostExplorers)));
  std::ranges::partial_sort(best_, best_.begin() + ranked, std::greater{},
                            [&](std::size_t at) { return std::pair(scores[at], items[at]); });
  float all_scores = 0, all_appeal = 0;
  for (const std::size_t at : std::span(best_).first(std::min(ranked, kCalibratingItems))) {
    all_scores += scores[at];
    all_appeal += features.rates(at).appeal(Feedback::kTwelveHours) * fit_of(at);
  }

  // Explore less on a site with few clicks, where the results would come too late to pay off.
  const float worth = feedback.worth_of_exploring(), usual = feedback.appeal_of_the_unchosen();
  upper_bounds_.clear();
  for (std::size_t at = 0; at < items.size(); ++at) {
    const Feedback::Rates& rates = features.rates(at);
    if (!rates.is_untried() || features.impressions().skips_of(items[at]).times > 0) continue;
    const float appeal = rates.appeal(Feedback::kOneWeek, usual) * (1 + strength * kOptimism * rates.uncertainty());
    if (const float bound = worth * appeal * fit_of(at) * all_scores / all_appeal; bound > scores[at])
      upper_bounds_.emplace_back(bound, at);
  }
  std::ranges::sort(upper_bounds_, std::greater{},
                    [&items](const auto& bound) { return std::pair(bound.first, items[bound.second]); });
  std::vector<std::pair<float, std::size_t>> raises;
  for (const auto& [bound, at] : upper_bounds_) {
    const std::size_t above = place_of(raises.size());
    if (raises.size() == kMostExplorers || above > ranked) break;
    constexpr float kJustBelow = 0.999F;
    const float score = std::min(bound, kJustBelow * scores[best_[above - 1]]);
    if (score > scores[at]) raises.emplace_back(score, at);
  }
  for (const auto& [score, at] : raises) {
    scores[at] = score;
    raised_.push_back(at);
  }
}

}  // namespace freshet
