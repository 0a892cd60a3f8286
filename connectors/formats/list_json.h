#pragma once

#include <string>
#include <vector>

#include "engine/answers/queries.h"

namespace freshet {

// Replaces `json` with the list as the output topic has it. A tombstone has "list":null.
void encode_list(const List& list, std::string& json);

// For a query: there an empty list is an empty array, and `fallback`, if any, says why this list stands in.
std::string encode_answer(const List& list, std::string_view fallback = "");
// An array for a page, and else the one answer.
std::string encode_answers(std::span<const Answer> answers, bool is_page);

std::string encode_prediction(const UserItem& pair, const Prediction& prediction, bool with_votes);

// A JSON object.
std::string encode_attributes(const AttributeValues& attributes);
std::string encode_item(std::string_view id, const ItemInfo& item);

// The text in quotes, with JSON's escapes.
std::string json_string(std::string_view text);
// An array of such strings.
std::string json_strings(std::vector<std::string> texts);

}  // namespace freshet
