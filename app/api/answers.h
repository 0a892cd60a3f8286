#pragma once

#include "app/api/questions.h"
#include "engine/reader.h"

namespace freshet {

// The bodies of the answers that need the engine, so for its thread. They throw HttpRefusal.

// While user neighbours are not kept, finding them reads every cell.
inline constexpr std::uint64_t kMostCellsForUnkeptPeers = 200'000;

std::string answer_recommendations(const Reader& reader, const std::string& user, const ListFilter& filter);
std::string answer_request(const Reader& reader, const Request& request);
std::string answer_trending(const Reader& reader, const ListFilter& filter);
std::string answer_item_neighbors(const Reader& reader, const std::string& item, const ListFilter& filter);
std::string answer_user_neighbors(const Reader& reader, const std::string& user, const ListFilter& filter);
std::string answer_prediction(const Reader& reader, const UserItem& pair);

// For the dashboard: all that one view shows, with the titles and tags of the items in it.
std::string answer_user_view(const Reader& reader, const std::string& user);
std::string answer_item_view(const Reader& reader, const std::string& item);

}  // namespace freshet
