#include "app/evaluation/logged_lists.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "app/evaluation/histories.h"
#include "engine/events/event_types.h"

namespace freshet::evaluation {
namespace {

constexpr Time kHalfLifeOfTheRule = 2 * kHour;

double auc_by_scores(const LoggedList& list, std::span<const double> scores) {
  double right = 0, pairs = 0;
  for (std::size_t clicked = 0; clicked < scores.size(); ++clicked) {
    for (std::size_t other = 0; list.entries[clicked].is_clicked && other < scores.size(); ++other) {
      if (list.entries[other].is_clicked) continue;
      right += scores[clicked] > scores[other] ? 1 : scores[clicked] == scores[other] ? 0.5 : 0;
      ++pairs;
    }
  }
  return right / pairs;
}

// Walks through a timeline, and keeps each list open for as long as a click can belong to it.
class LoggedListFinder {
 public:
  LoggedListFinder(const Timeline& timeline, const std::string& scenario)
      : events_(timeline.events), scenario_(scenario) {}

  std::vector<LoggedList> find() {
    for (std::size_t at = 0, moment = 0; at < events_.size(); ++at) {
      if (at > 0 && !simultaneous(events_[at - 1], events_[at])) {
        moment = at;
        count_clicks(events_[at - 1].order);
      }
      const Event& event = events_[at].event;
      if (event.action == Action::kImpression && event.scenario == scenario_) show(at, moment);
      if (event.action == Action::kInteract) interact(events_[at]);
    }
    for (auto& [name, visitor] : visitors_) close_until(INT64_MAX, visitor);
    std::ranges::sort(found_, {}, &LoggedList::first);
    std::map<std::string_view, Id> viewers;
    for (LoggedList& list : found_)
      list.viewer = viewers.try_emplace(events_[list.first].event.user, static_cast<Id>(viewers.size())).first->second;
    return std::move(found_);
  }

 private:
  // No page shows more entries than this. Without a limit, a log without times would become one huge list.
  static constexpr std::size_t kMostEntries = 500;

  struct OpenList {
    LoggedList list;
    std::vector<double> scores_of_rule;
  };
  struct Visitor {
    std::vector<OpenList> open;
    std::string_view page;
  };
  struct Clicks {
    double count = 0;
    Time time = kNever;

    double at(Time now) const {
      if (time == kNever) return count;
      return count * std::exp2((static_cast<double>(time) - static_cast<double>(now)) / kHalfLifeOfTheRule);
    }
  };

  void close_until(Time time, Visitor& visitor) {
    const auto is_over = [&](const OpenList& open) { return events_[open.list.first].order < time; };
    for (OpenList& open : visitor.open) {
      const auto clicks = std::ranges::count_if(open.list.entries, &LoggedList::Entry::is_clicked);
      if (!is_over(open) || clicks == 0 || clicks == std::ssize(open.list.entries)) continue;
      open.list.auc_of_rule = auc_by_scores(open.list, open.scores_of_rule);
      found_.push_back(open.list);
    }
    std::erase_if(visitor.open, is_over);
  }

  Visitor& visitor_at(const LoggedEvent& logged) {
    Visitor& visitor = visitors_[logged.event.user];
    close_until(earlier_by(Histories::kPause, logged.order), visitor);
    return visitor;
  }

  void show(std::size_t at, std::size_t moment) {
    const LoggedEvent& logged = events_[at];
    Visitor& visitor = visitor_at(logged);
    if (visitor.open.empty() || visitor.open.back().list.known != moment)
      visitor.open.push_back({{.known = moment, .first = at, .page = std::string(visitor.page)}});
    OpenList& open = visitor.open.back();
    std::vector<LoggedList::Entry>& entries = open.list.entries;
    if (entries.size() == kMostEntries || std::ranges::count(entries, logged.event.item, &LoggedList::Entry::item) > 0)
      return;
    entries.push_back({logged.event.item});
    open.scores_of_rule.push_back(clicks_[logged.event.item].at(logged.order));
  }

  void interact(const LoggedEvent& logged) {
    const Event& event = logged.event;
    Visitor& visitor = visitor_at(logged);
    visitor.page = event.item;
    if (event.type == EventTypes::kDislike ||
        (event.scenario.empty() ? event.type != "click" : event.scenario != scenario_))
      return;
    for (auto open = visitor.open.rbegin(); open != visitor.open.rend(); ++open) {
      const auto entry = std::ranges::find(open->list.entries, event.item, &LoggedList::Entry::item);
      if (entry == open->list.entries.end()) continue;
      if (!std::exchange(entry->is_clicked, true)) clicked_now_.emplace_back(event.item);
      return;
    }
  }

  // Clicks are counted only once time has moved on, so that the baseline, like the engine, cannot see those
  // simultaneous with a list.
  void count_clicks(Time time) {
    for (const std::string_view item : clicked_now_) clicks_[item] = {clicks_[item].at(time) + 1, time};
    clicked_now_.clear();
  }

  const std::deque<LoggedEvent>& events_;
  const std::string& scenario_;
  std::unordered_map<std::string_view, Visitor> visitors_;
  std::unordered_map<std::string_view, Clicks> clicks_;
  std::vector<std::string_view> clicked_now_;
  std::vector<LoggedList> found_;
};

}  // namespace

std::vector<LoggedList> find_logged_lists(const Timeline& timeline, const std::string& scenario) {
  const auto is_shown = [&scenario](const LoggedEvent& logged) {
    return logged.event.action == Action::kImpression && logged.event.scenario == scenario;
  };
  if (std::ranges::none_of(timeline.events, is_shown)) return {};
  return LoggedListFinder(timeline, scenario).find();
}

double auc_of(const LoggedList& list, const List& answer) {
  std::vector<double> scores(list.entries.size());
  std::ranges::transform(list.entries, scores.begin(), [&answer](const LoggedList::Entry& entry) {
    return static_cast<double>(answer.entries.end() - std::ranges::find(answer.entries, entry.item, &ListEntry::id));
  });
  return auc_by_scores(list, scores);
}

}  // namespace freshet::evaluation
