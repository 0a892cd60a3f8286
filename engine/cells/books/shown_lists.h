#pragma once

#include "engine/cells/books/customer.h"
#include "engine/cells/catalog.h"

// A user's impressions with one scenario and time are one list. These tie the user's clicks to those lists.
namespace freshet {

// For a click that has just been added: where its item was shown, if it is the first click on that impression.
std::optional<ListPlace> place_of_click(const Customer& customer, const Exposure& click);
// For an impression that has just been added: its place, if its click had arrived before it.
std::optional<ListPlace> click_that_overtook(const Customer& customer, const Exposure& impression);
// For a click that is about to be added. With kNoScenario, any list will do.
std::optional<ClickedList> list_behind_click(const Customer& customer, const Catalog& catalog, const Exposure& click);
void find_recent_showings(const Customer& customer, const Catalog& catalog, Time before,
                          std::vector<Showing>& showings);

}  // namespace freshet
