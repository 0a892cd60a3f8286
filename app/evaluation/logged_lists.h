#pragma once

#include <span>

#include "app/evaluation/timeline.h"
#include "engine/answers/list.h"

namespace freshet::evaluation {

// A list that the log's impressions say was shown, of which the user clicked some entries and not others.
struct LoggedList {
  struct Entry {
    std::string item;
    bool is_clicked = false;
  };

  std::size_t known = 0;  // How many events of the timeline came before it.
  std::size_t first = 0;  // The place of its first impression in the timeline.
  std::string page;       // The item that the user turned to last, if any.
  std::vector<Entry> entries;
  Id viewer = 0;           // Numbers the users who have such lists.
  double auc_of_rule = 0;  // Of ordering it by the clicks on the scenario's lists lately.
};

// In order of time.
std::vector<LoggedList> find_logged_lists(const Timeline& timeline, const std::string& scenario);

// The share of the pairs of a clicked entry and another that the answer has in that order. Entries that it lacks tie
// for the last place.
double auc_of(const LoggedList& list, const List& answer);

}  // namespace freshet::evaluation
