#include "app/evaluation/floors.h"

#include <fmt/format.h>

#include <array>

namespace freshet::evaluation {
namespace {

constexpr std::array kFloorMeasures = {"ndcg", "hit_rate", "mrr", "coverage"};

}  // namespace

Floor::Floor(const std::string& flag) {
  const auto parse = [this](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals != std::string::npos)
      measure = SettingTable::parse_choice(text.substr(0, equals), {kFloorMeasures.begin(), kFloorMeasures.end()});
    least = SettingTable::parse_number(equals == std::string::npos ? text : text.substr(equals + 1), 0, 1);
  };
  SettingTable table;
  table.add_custom("--fail-under", "", parse, {});
  table.set("--fail-under", flag);
}

std::vector<std::string> Floor::shortfalls(const Findings& findings) const {
  std::vector<std::string> sentences;
  for (const Comparison& comparison : findings.comparisons) {
    if (comparison.task != Task::kChoices) continue;
    for (const Contender& contender : comparison.contenders) {
      const Quality& all = contender.choices.all;
      const double value =
          std::array{all.ndcg.value, all.hit_rate.value, all.mrr.value, contender.choices.coverage}[measure];
      if (value >= least) continue;
      sentences.push_back(fmt::format("{} is {:.6f} with {}, under the {} of --fail-under", kFloorMeasures[measure],
                                      value, contender.label, least));
    }
  }
  return sentences;
}

}  // namespace freshet::evaluation
