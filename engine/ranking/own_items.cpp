#include "engine/ranking/own_items.h"

#include "engine/ranking/spans.h"

namespace freshet {

void OwnItems::reset(const Catalog& catalog, const Subject& subject, const Eligibility& eligibility, Time now) {
  constexpr std::size_t kMostCells = 2000;
  // Half-lives of three weeks and of five months tell a weekly habit from a seasonal one.
  constexpr float kPerMinuteLately = -1.0F / (21 * 24 * 60), kPerMinuteThisYear = -1.0F / (150 * 24 * 60);
  // The repeat rate of a short history is smoothed towards that of all users.
  constexpr float kPriorCells = 2;
  own_.clear();
  if (!eligibility.may_allow_seen()) return;
  const std::span<const Cell> recent = subject.recent.last(std::min(kMostCells, subject.recent.size()));
  float repeated = 0;
  for (std::uint32_t place = 0; place < recent.size(); ++place) {
    const Cell& cell = recent[recent.size() - 1 - place];
    Own own{&cell, place, 0, 0, 0, cell.time};
    for (const Fact& fact : subject.facts_of(cell, facts_)) {
      const float minutes = minutes_between(fact.time, now);
      ++own.times;
      own.lately += rough_exp2(kPerMinuteLately * minutes);
      own.this_year += rough_exp2(kPerMinuteThisYear * minutes);
      own.first = std::min(own.first, fact.time);
    }
    repeated += static_cast<float>(own.times > 1);
    if (eligibility.allows(cell.id)) own_.push_back(own);
  }
  repeat_rate_ = (repeated + kPriorCells * catalog.repeat_rate()) / (static_cast<float>(recent.size()) + kPriorCells);
}

}  // namespace freshet
