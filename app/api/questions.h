#pragma once

#include "connectors/http/message.h"
#include "engine/event.h"
#include "engine/queries.h"

namespace freshet {

// What requests ask, checked against the limits. All of these throw HttpRefusal.

inline constexpr std::size_t kLongestList = 500, kGreatestOffset = 1000, kMostExcluded = 1000, kLargestBasket = 200;

struct BasketQuestion {
  std::vector<std::string> items;
  ListFilter filter;
};

std::string checked_id(std::string_view name, std::string id);
ListFilter filter_of(const HttpTarget& target);
// The filter may be in the URL or in the body.
BasketQuestion basket_of(const HttpRequest& request, const HttpTarget& target);
// A click in the demo's dashboard.
Event click_of(const HttpRequest& request);

}  // namespace freshet
