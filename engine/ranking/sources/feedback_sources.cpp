#include "engine/ranking/sources/feedback_sources.h"

#include "engine/base/random.h"
#include "engine/base/stable_hash.h"

namespace freshet {

void FirstVisitSource::propose(Evidence& evidence, Candidates& candidates) {
  constexpr std::size_t kWanted = 50;
  if (!evidence.subject().recent.empty()) return;
  const Trending& trending = evidence.view.trending;
  std::size_t found = 0;
  for (const DecayedCounts::Entry& leader : trending.everyone().leaders(trending.best_count())) {
    if ((found += candidates.propose({&leader.id, 1}, Reason::kTrending)) == kWanted) return;
  }
}

void ContextLeaderSource::propose(Evidence& evidence, Candidates& candidates) {
  const std::size_t items = evidence.view.cells.catalog().size();
  for (const ContextCounts::Known& known : evidence.context()) {
    evidence.view.feedback.contexts().for_each_leader(known.key, [&](ItemId item) {
      if (item < items) candidates.propose({&item, 1}, Reason::kTrending);
    });
  }
}

void ClickSource::propose(Evidence& evidence, Candidates& candidates) {
  constexpr std::size_t kLeaders = 48, kNewcomers = 24, kProbes = 8;
  if (evidence.shown_in() == kNoScenario) return;
  const Feedback& feedback = evidence.view.feedback;
  std::size_t found = 0;
  for (const ItemId item : feedback.leaders()) {
    if ((found += candidates.propose({&item, 1}, Reason::kTrending)) == kLeaders) break;
  }
  const auto propose_if_untried = [&](ItemId item) -> std::size_t {
    return feedback.rates_of(item, evidence.now()).is_untried() ? candidates.propose({&item, 1}, Reason::kNew) : 0;
  };
  found = 0;
  for (auto item = feedback.newcomers().rbegin(); item != feedback.newcomers().rend() && found < kNewcomers; ++item)
    found += propose_if_untried(*item);
  // Try a few random items too, so that the whole catalogue gets its turn. The draws depend only on the user and the
  // hour, so they are repeatable.
  const std::size_t items = evidence.view.cells.catalog().size();
  Random random{stable_hash(evidence.user()) + static_cast<std::uint64_t>(evidence.now() / kHour)};
  for (std::size_t probe = 0; probe < kProbes && items > 0; ++probe) propose_if_untried(random.below(items));
}

}  // namespace freshet
