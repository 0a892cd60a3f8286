#pragma once

#include "app/api/questions.h"
#include "engine/reader.h"

namespace freshet {

// The bodies of the answers that need the engine. They throw HttpRefusal or RequestError.

// While user neighbours are not kept, finding them reads every cell.
inline constexpr std::uint64_t kMostCellsForUnkeptPeers = 200'000;
inline constexpr std::size_t kMostItemsFound = 100;

// With `exclude` read as ids of items.
Request request_about_items(const Reader& reader, const ListQuestion& question);
// The item with this id, and then those whose titles have all its words.
std::vector<std::string> items_named(const Reader& reader, const std::string& text, std::size_t most);

std::string answer_request(const Reader& reader, const ListQuestion& question);
std::string answer_page(const Reader& reader, const std::vector<ListQuestion>& questions);
// These two give the scenario's list if the question names one. The second's id is in `items`, and the third's in
// `user`.
std::string answer_trending(const Reader& reader, const ListQuestion& question);
std::string answer_item_neighbors(const Reader& reader, const ListQuestion& question);
std::string answer_user_neighbors(const Reader& reader, const ListQuestion& question);
std::string answer_prediction(const Reader& reader, const UserItem& pair);
std::string answer_item(const Reader& reader, const std::string& item);
std::string answer_item_search(const Reader& reader, const std::string& text, std::size_t most);

}  // namespace freshet
