#pragma once

#include "engine/cells/books/customer.h"
#include "engine/cells/catalog.h"

// A user's impressions with the same scenario and time make up one list. These functions match clicks to those lists.
namespace freshet {

// Call it after adding a click. Returns where the item was shown, if this is the first click on that impression.
std::optional<ListPlace> place_of_click(const Customer& customer, const Exposure& click);
// Call it after adding an impression. Returns the impression's place if a click on it had arrived first.
std::optional<ListPlace> place_of_earlier_click(const Customer& customer, const Exposure& impression);
// Call it before adding a click. Returns the list that was clicked. A click with kNoScenario matches any list.
std::optional<ClickedList> find_clicked_list(const Customer& customer, const Catalog& catalog, const Exposure& click);
void find_recent_showings(const Customer& customer, const Catalog& catalog, Time before,
                          std::vector<Showing>& showings);

}  // namespace freshet
