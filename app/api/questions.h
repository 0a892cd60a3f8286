#pragma once

#include "connectors/formats/request_json.h"
#include "connectors/http/message.h"
#include "engine/event.h"

namespace freshet {

// What requests ask, checked against the limits. All of these throw HttpRefusal or RequestError.

ListFilter filter_of(const HttpTarget& target);
// The filter may be in the URL or in the body.
Request posted_request(const HttpRequest& request, const HttpTarget& target);
// A click in the demo's dashboard.
Event click_of(const HttpRequest& request);

}  // namespace freshet
