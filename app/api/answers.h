#pragma once

#include "app/api/questions.h"
#include "engine/reader.h"

namespace freshet {

// These functions build the response bodies of the routes that query the engine. They throw HttpRefusal or
// RequestError.

// If user neighbours are not maintained, finding them reads every cell. Such requests are refused above this size.
inline constexpr std::uint64_t kMostCellsForOnDemandUserNeighbors = 200'000;
inline constexpr std::size_t kMostItemsFound = 100;

// Returns the question's request, with ambiguous `exclude` values resolved against the known items.
Request request_about_items(const Reader& reader, const ListQuestion& question);
// Returns the item whose id is `text`, if any, followed by the items whose titles match it.
FoundItems items_named(const Reader& reader, const std::string& text, std::size_t most);

std::string answer_request(const Reader& reader, const ListQuestion& question);
std::string answer_page(const Reader& reader, const std::vector<ListQuestion>& questions);
// answer_trending and answer_item_neighbors return the scenario's list instead if the question names one.
// answer_item_neighbors takes its id from `request.items`, and answer_user_neighbors from `request.user`.
std::string answer_trending(const Reader& reader, const ListQuestion& question);
std::string answer_item_neighbors(const Reader& reader, const ListQuestion& question);
std::string answer_user_neighbors(const Reader& reader, const ListQuestion& question);
std::string answer_prediction(const Reader& reader, const UserItem& pair);
std::string answer_item(const Reader& reader, const std::string& item);
std::string answer_item_search(const Reader& reader, const std::string& text, std::size_t most);

}  // namespace freshet
