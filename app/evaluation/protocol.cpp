#include "app/evaluation/protocol.h"

#include <fmt/format.h>

#include "app/evaluation/variants.h"
#include "app/settings/settings.h"
#include "engine/base/errors.h"

namespace freshet::evaluation {
namespace {

Target target_of(RecommendModel model) {
  switch (model) {
    case RecommendModel::kSimilar: return Target::kNextItem;
    case RecommendModel::kTogether: return Target::kRestOfOrder;
    case RecommendModel::kAgain: return Target::kRepurchase;
    case RecommendModel::kRecent: return Target::kRevisit;
    case RecommendModel::kPopular: return Target::kNextEvent;
    default: return Target::kNextChoice;
  }
}

}  // namespace

const TargetWords& words_for(Target target) {
  static constexpr auto kWords = std::to_array<TargetWords>({
      {"next_choice", "Next choice", "the user's next choice", "no user chooses an item that is new to them"},
      {"next_item", "Next item", "the item that a user turns to after the one that the list is for",
       "no user goes from one item to another"},
      {"rest_of_order", "Rest of the order", "the other half of an order, given half of it as the cart",
       "no order holds two items. An order is a user's purchases with one `order`, or else with one time"},
      {"repurchase", "Bought again", "what a user buys again, by the list from the start of that visit",
       "no user buys an item again on a later visit"},
      {"revisit", "Chosen again", "the item that a user comes back to", "no user comes back to an item"},
      {"next_event", "Next event",
       "the item of each event that the scenario counts, by the list from before that visit",
       "no event is of a type that the scenario counts"},
  });
  return kWords[static_cast<std::size_t>(target)];
}

void Protocol::fit_to_scenario(const SettingValues& in_force, const std::vector<SettingValues>& variants) {
  const Scenario own = scenario_in(in_force, judged());
  if (own.model == RecommendModel::kAudience)
    throw UsageError(fmt::format("the scenario `{}` lists users, and only lists of items can be judged", judged()));
  k = own.k;
  joins_variants = own.joins_variants;
  if (!scenario.empty()) {
    target = target_of(own.model);
    types = own.types;
  }
  for (const SettingValues& changes : variants) {
    const EngineSettings settings = Settings::from(changed(in_force, changes)).engine;
    const Scenario variant = Scenarios(settings).named(judged());
    repeats = repeats || (!leave_one_out && (variant.allows_seen || !settings.recommend.repeat_after.empty()));
    needs_impressions =
        needs_impressions || variant.rest_after > 0 || (!scenario.empty() && variant.model == RecommendModel::kBlend);
    for (const Operand& parameter : variant.operands(Operand::Kind::kParameter)) {
      if (params.contains(parameter.name)) continue;
      throw UsageError(fmt::format("scenarios.{0} needs a value for ${1}; give --scenario {0} --param {1}=VALUE",
                                   judged(), parameter.name));
    }
  }
}

}  // namespace freshet::evaluation
