#pragma once

#include "connectors/formats/request_json.h"
#include "connectors/http/message.h"
#include "engine/events/event.h"

namespace freshet {

// These functions parse HTTP requests and check them against the limits. They throw HttpRefusal or RequestError.

struct ListQuestion {
  Request request;
  // Values of `exclude` that contain a percent-encoded comma. Many clients send a list of ids that way, but an id may
  // contain a comma too. Such a value is read as one id if the state knows that id, and otherwise as a list.
  std::vector<std::string> ambiguous_excludes;

  Request resolved(const std::function<bool(const std::string&)>& is_known) const;
};

// Reads the URL's parameters. `also` names one more parameter to allow, which the caller reads itself.
ListQuestion list_question_of(const HttpTarget& target, std::string_view also = "");
const std::string& posted_json(const HttpRequest& request);
// Parses a click from the demo's dashboard.
Event click_of(const HttpRequest& request);

}  // namespace freshet
