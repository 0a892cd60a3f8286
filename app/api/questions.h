#pragma once

#include "connectors/formats/request_json.h"
#include "connectors/http/message.h"
#include "engine/events/event.h"

namespace freshet {

// What requests ask, checked against the limits. All of these throw HttpRefusal or RequestError.

struct ListQuestion {
  Request request;
  // Values of `exclude` with an encoded comma. Each is an id if the state knows it, and else the list of ids that many
  // clients send so.
  std::vector<std::string> id_or_ids;

  Request settled(const std::function<bool(const std::string&)>& is_known) const;
};

// From the URL's parameters. `also` is one that the caller reads.
ListQuestion list_question_of(const HttpTarget& target, std::string_view also = "");
const std::string& posted_json(const HttpRequest& request);
// A click in the demo's dashboard.
Event click_of(const HttpRequest& request);

}  // namespace freshet
