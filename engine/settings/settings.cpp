#include "engine/settings/settings.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/settings/scenario.h"

namespace freshet {
namespace {

// A list of words, or `none`; each word stands for the enum value at its index.
template <class Enum>
void add_set(SettingTable& table, const std::string& name, std::set<Enum>& field, std::vector<std::string> words) {
  words.emplace_back("none");
  const auto parse = [&field, words](const std::string& text) {
    field.clear();
    for (const std::string& word : SettingTable::split_list(text)) {
      const std::size_t index = SettingTable::parse_choice(word, words);
      if (index + 1 < words.size()) field.insert(static_cast<Enum>(index));
    }
  };
  table.add_custom(name, "A list of " + SettingTable::describe_choice(words), parse, [&field, words] {
    std::vector<std::string> chosen;
    chosen.reserve(field.size());
    for (Enum value : field) chosen.push_back(words[static_cast<std::size_t>(value)]);
    return chosen.empty() ? words.back() : fmt::format("{}", fmt::join(chosen, ","));
  });
}

void bind_neighbors(SettingTable& table, NeighborSettings& neighbors) {
  using enum Similarity;
  table.add_choice("neighbors.similarity", neighbors.similarity,
                   {{"cosine", kCosine},
                    {"jaccard", kJaccard},
                    {"msd", kMsd},
                    {"pearson", kPearson},
                    {"cosine_corated", kCosineCorated}});
  table.add("neighbors.k", neighbors.k, 1, 1000);
  table.add("neighbors.min_support", neighbors.min_support, 1, 1'000'000);
  table.add("neighbors.shrink", neighbors.shrink, 0, 1e6);
  table.add("neighbors.max_history", neighbors.max_history, 0, 100'000'000);
}

void bind_predict(SettingTable& table, PredictSettings& predict) {
  using enum Similarity;
  table.add_choice("predict.by", predict.by, {{"item", Axis::kItem}, {"user", Axis::kUser}});
  table.add_choice(
      "predict.method", predict.method,
      {{"basic", PredictMethod::kBasic}, {"means", PredictMethod::kMeans}, {"baseline", PredictMethod::kBaseline}});
  table.add_choice("predict.similarity", predict.similarity,
                   {{"cosine", kCosine},
                    {"jaccard", kJaccard},
                    {"msd", kMsd},
                    {"pearson", kPearson},
                    {"cosine_corated", kCosineCorated},
                    {"pearson_baseline", kPearsonBaseline}});
  table.add("predict.k", predict.k, 1, 10'000);
  table.add("predict.shrink", predict.shrink, 0, 1e6);
}

void bind_rating_scale(SettingTable& table, std::optional<RatingScale>& scale) {
  static constexpr double kBound = kMaxHundredths / 100.0;
  const auto parse = [&scale](const std::string& text) {
    scale.reset();
    if (lowercase(text) == "auto") return;
    const std::vector<std::string> ends = SettingTable::split_list(text);
    const auto end = [&](std::size_t at) {
      return static_cast<Hundredths>(std::lround(100 * SettingTable::parse_number(ends[at], -kBound, kBound)));
    };
    if (ends.size() != 2 || end(0) >= end(1))
      throw UsageError("expected auto, or the lowest and the highest rating, such as 1,5");
    scale = {end(0), end(1)};
  };
  const std::string accepts =
      fmt::format("Two numbers from {}, or `auto`", SettingTable::describe_range(-kBound, kBound));
  table.add_custom("ratings.scale", accepts, parse, [&scale] {
    return scale ? fmt::format("{},{}", scale->lowest / 100.0, scale->highest / 100.0) : "auto";
  });
}

void bind_recommend(SettingTable& table, RecommendSettings& recommend) {
  using enum RecommendModel;
  table.add_choice(
      "recommend.model", recommend.model,
      {{"blend", kBlend}, {"item_knn", kItemKnn}, {"user_knn", kUserKnn}, {"ncf", kNcf}, {"trending", kTrending}});
  table.add("recommend.k", recommend.k, 1, 1000);
  add_set(table, "recommend.sources", recommend.sources,
          {"neighbors", "chosen_after", "ncf", "trending", "new", "content", "sequence"});
  table.add_span("trending.half_life", recommend.trending_half_life, "auto");
  auto& spans = recommend.repeat_after;
  const auto parse = [&spans](const std::string& type, const std::string& text) {
    const std::string name = EventTypes::spelling(type);
    if (name == EventTypes::kDislike) throw UsageError("a disliked item never returns");
    spans.erase(name);
    if (lowercase(text) != "never") spans[name] = text == "0" || text == "0s" ? 0 : SettingTable::parse_span(text);
  };
  table.add_family("recommend.repeat_after.", "TYPE", SettingTable::describe_spans() + ", `0` or `never`", parse,
                   [&spans] {
                     SettingValues values;
                     for (const auto& [type, span] : spans)
                       values[type] = span == 0 ? "0" : SettingTable::format_span(span);
                     return values;
                   });
}

void bind_exchange_rates(SettingTable& table, ExchangeRates& rates) {
  static constexpr double kLeastRate = 1e-9, kMostRate = 1e9;
  const auto parse = [&rates](const std::string& code, const std::string& text) {
    const std::optional<Currency> currency = Currency::parse(code);
    if (!currency) throw UsageError("a currency is a code of three letters, such as EUR");
    rates[*currency] = SettingTable::parse_number(text, kLeastRate, kMostRate);
  };
  table.add_family("currencies.", "CODE", "A number above 0", parse, [&rates] {
    SettingValues values;
    for (const auto& [currency, rate] : rates) values[currency.name()] = fmt::format("{}", rate);
    return values;
  });
}

}  // namespace

void EngineSettings::bind(SettingTable& table) {
  types.bind(table);
  table.add_span("window", window, "none");
  bind_neighbors(table, neighbors);
  bind_predict(table, predict);
  bind_rating_scale(table, rating_scale);
  bind_recommend(table, recommend);
  ncf.bind(table);
  table.add("sequence.factors", sequence.factors, 8, 512);
  table.add("sequence.hidden", sequence.hidden, 0, 1024);
  table.add("sequence.context", sequence.context, 2, SequenceSettings::kLongestContext);
  table.add("sequence.negatives", sequence.negatives, 2, SequenceSettings::kMostNegatives);
  table.add("sequence.replay", sequence.replay, 0, 100);
  table.add("sequence.candidates", sequence.candidates, 1, 250);
  table.add("items.required", items_required);
  table.add_span("attribution.window", attribution_window);
  bind_exchange_rates(table, exchange_rates);
  for (const std::string prefix : {"scenarios.", "experiments."}) {
    const auto format = [this, prefix] {
      SettingValues members;
      for (const auto& [name, text] : scenarios) {
        if (name.starts_with(prefix)) members[name.substr(prefix.size())] = text;
      }
      return members;
    };
    table.add_family(
        prefix, "NAME", "A table",
        [this, prefix](const std::string& member, const std::string& text) { scenarios[prefix + member] = text; },
        format);
  }
  add_set(table, "publish.kinds", published_kinds, {kListKindNames.begin(), kListKindNames.end() - 1});
  table.add_choice("publish.neighbors", neighbor_pace,
                   {{"paced", NeighborPace::kPaced}, {"every_round", NeighborPace::kEveryRound}});
}

SettingValues EngineSettings::values() const {
  EngineSettings copy = *this;
  SettingTable table;
  copy.bind(table);
  return table.values();
}

EngineSettings EngineSettings::from(const SettingValues& values) {
  EngineSettings settings;
  SettingTable table;
  settings.bind(table);
  for (const auto& [name, text] : values) table.set(name, text);
  return settings;
}

// A state that publishes nothing is being built for queries or for later use, so it needs these models too.
bool keeps_recommendation_models(const EngineSettings& settings) {
  return settings.publishes(ListKind::kRecommendations) || settings.published_kinds.empty() ||
         !settings.scenarios.empty();
}

bool reads_item_neighbors(const EngineSettings& settings) {
  return settings.publishes(ListKind::kItemNeighbors) || keeps_recommendation_models(settings);
}

bool reads_user_neighbors(const EngineSettings& settings) {
  return settings.publishes(ListKind::kUserNeighbors) || settings.recommend.model == RecommendModel::kUserKnn ||
         (!settings.scenarios.empty() && Scenarios(settings).use(RecommendModel::kUserKnn));
}

}  // namespace freshet
