#pragma once

#include <span>

#include "app/evaluation/timeline.h"
#include "engine/answers/list.h"

namespace freshet::evaluation {

// A list that was shown, rebuilt from the log's impressions. The user clicked some of its entries, but not all.
struct LoggedList {
  struct Entry {
    std::string item;
    bool is_clicked = false;
  };

  std::size_t known = 0;  // How many events of the timeline came before it.
  std::size_t first = 0;  // The place of its first impression in the timeline.
  std::string page;       // The item of the user's last interaction before the list, if any.
  std::vector<Entry> entries;
  Id viewer = 0;           // The user's number among the users who have logged lists.
  double auc_of_rule = 0;  // The baseline's AUC: that of ordering the entries by their recent clicks in this scenario.
};

// Returns the scenario's logged lists in time order.
std::vector<LoggedList> find_logged_lists(const Timeline& timeline, const std::string& scenario);

// Returns the share of (clicked, unclicked) pairs in which `answer` ranks the clicked entry higher. Entries missing
// from the answer tie for last place.
double auc_of(const LoggedList& list, const List& answer);

}  // namespace freshet::evaluation
