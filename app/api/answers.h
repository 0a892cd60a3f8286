#pragma once

#include "app/api/questions.h"
#include "engine/engine.h"

namespace freshet {

// The bodies of the answers that need the engine, so for its thread. They throw HttpRefusal.

// While user neighbours are not kept, finding them reads every cell.
inline constexpr std::uint64_t kMostCellsForUnkeptPeers = 200'000;

std::string answer_recommendations(Engine& engine, const std::string& user, const ListFilter& filter);
std::string answer_basket(Engine& engine, const BasketQuestion& question);
std::string answer_trending(Engine& engine, const ListFilter& filter);
std::string answer_item_neighbors(Engine& engine, const std::string& item, const ListFilter& filter);
std::string answer_user_neighbors(Engine& engine, const std::string& user, const ListFilter& filter);
std::string answer_prediction(Engine& engine, const UserItem& pair);

// For the dashboard: all that one view shows, with the titles and tags of the items in it.
std::string answer_user_view(Engine& engine, const std::string& user);
std::string answer_item_view(Engine& engine, const std::string& item);

}  // namespace freshet
