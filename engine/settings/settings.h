#pragma once

#include <set>

#include "engine/answers/list.h"
#include "engine/events/event_types.h"
#include "engine/events/money.h"
#include "engine/settings/ncf_settings.h"

namespace freshet {

enum class Similarity : std::uint8_t { kCosine, kJaccard, kMsd, kPearson, kCosineCorated, kPearsonBaseline };
enum class Axis : std::uint8_t { kItem, kUser };
enum class PredictMethod : std::uint8_t { kBasic, kMeans, kBaseline };
enum class RecommendModel : std::uint8_t {
  kBlend,
  kItemKnn,
  kUserKnn,
  kNcf,
  kTrending,
  kSimilar,
  kTogether,
  kAgain,
  kRecent,
  kPopular,
  kAudience
};
enum class NeighborPace : std::uint8_t { kPaced, kEveryRound };
enum class BlendSource : std::uint8_t { kNeighbors, kChosenAfter, kNcf, kTrending, kNew, kContent, kSequence };

struct NeighborSettings {
  Similarity similarity = Similarity::kCosine;
  std::size_t k = 30;
  std::size_t min_support = 2;
  double shrink = 10;
  std::size_t max_history = 1000;  // 0: no cap.

  bool operator==(const NeighborSettings&) const = default;
};

struct PredictSettings {
  Axis by = Axis::kItem;
  PredictMethod method = PredictMethod::kBaseline;
  Similarity similarity = Similarity::kPearsonBaseline;
  std::size_t k = 40;
  double shrink = 100;
};

struct RecommendSettings {
  RecommendModel model = RecommendModel::kBlend;
  std::size_t k = 10;
  std::set<BlendSource> sources = {BlendSource::kNeighbors, BlendSource::kChosenAfter, BlendSource::kNcf,
                                   BlendSource::kTrending,  BlendSource::kNew,         BlendSource::kContent,
                                   BlendSource::kSequence};
  Time trending_half_life = 0;  // 0 means `auto`: the half-life that best predicts what new users choose.
  // For each event type, how long after such an event its item may be recommended again. Types that are not listed hide
  // the item for good.
  std::map<std::string, Time> repeat_after;
};

struct SequenceSettings {
  static constexpr std::size_t kLongestContext = 64, kMostNegatives = 256;

  std::size_t factors = 64;
  std::size_t hidden = 64;
  std::size_t context = 32;
  std::size_t negatives = 64;
  std::size_t replay = 3;
  std::size_t candidates = 30;
};

struct RatingScale {
  Hundredths lowest = 0;
  Hundredths highest = 0;

  bool operator==(const RatingScale&) const = default;
};

// The settings that decide what is computed. A state remembers them. docs/settings.md describes each.
struct EngineSettings {
  EventTypes types;
  Time window = 0;  // 0: none.
  // If true, only described items are listed once the state has loaded a catalogue from a file or a topic.
  bool items_required = true;
  NeighborSettings neighbors;
  PredictSettings predict;
  std::optional<RatingScale> rating_scale;
  RecommendSettings recommend;
  NcfSettings ncf;
  SequenceSettings sequence;
  std::set<ListKind> published_kinds = {ListKind::kItemNeighbors, ListKind::kRecommendations, ListKind::kTrending};
  NeighborPace neighbor_pace = NeighborPace::kPaced;
  Time attribution_window = 7 * kDay;
  ExchangeRates exchange_rates;
  // `scenarios.*` and `experiments.*` as they were given. `Scenarios` reads and checks them.
  SettingValues scenarios;
  // This is not a setting. In a cluster, it holds the agreed time after which each experiment counts events.
  std::map<std::string, Time> experiment_starts;
  // This is not a setting. It is true for the temporary in-memory engine that only trains the ranker.
  bool trains_ranker_only = false;

  void bind(SettingTable& table);
  SettingValues values() const;
  static EngineSettings from(const SettingValues& values);

  bool publishes(ListKind kind) const { return published_kinds.contains(kind); }
};

// Whether Engine::reconfigure can change the setting.
inline bool is_scenario_setting(std::string_view name) {
  return name.starts_with("scenarios.") || name.starts_with("experiments.");
}

// These say which models the settings need. A model that is not needed is not maintained.
bool keeps_recommendation_models(const EngineSettings& settings);
bool reads_item_neighbors(const EngineSettings& settings);
bool reads_user_neighbors(const EngineSettings& settings);

}  // namespace freshet
