#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/events/event.h"
#include "engine/settings/settings.h"

namespace freshet::testing {

// Plain cosine, so that every event shows in the lists.
SettingValues stream_settings();

// Ratings, views, every kind of delete, and changes of availability. No two have the same time.
std::vector<Event> churning_events(std::uint64_t seed, std::size_t count, std::size_t users, std::size_t items);

// How the last values of an output topic differ from a recomputation from the events under `stream_settings`.
std::vector<std::string> topic_differences(const std::map<std::string, std::string>& lists,
                                           const std::vector<Event>& events);

}  // namespace freshet::testing
