#pragma once

#include "engine/answers/queries.h"

namespace freshet {

// A request for a list, checked against the limits that docs/openapi.yaml states. These throw RequestError.

inline constexpr std::size_t kLongestList = 500, kGreatestOffset = 1000, kMostExcluded = 1000, kLargestBasket = 200;
inline constexpr std::size_t kLongestSession = 1000, kMostCandidates = 5000, kMostParams = 100, kMostParamValues = 1000;
inline constexpr std::size_t kMostRequestsOfAPage = 20, kLargestAudience = 100'000;

// The fields of the JSON object replace those of `request`, but `exclude` and `params` add to them.
Request parse_request(std::string_view json, Request request = {});

// What one body or line asks: a request, or a page, which is an array of them and gets an array of answers.
struct Requests {
  std::vector<Request> all;
  bool is_page = false;
};
// Each starts from `common`, as in `parse_request`.
Requests parse_requests(std::string_view json, const Request& common = {});

Time checked_time(std::string_view text);
std::string checked_id(std::string_view name, std::string id);
std::size_t checked_count(std::string_view name, std::string_view text, std::size_t least, std::size_t most);
void append_checked_ids(std::string_view name, std::vector<std::string> more, std::size_t most,
                        std::vector<std::string>& ids);
// For a URL or a command line, where all is text and a name that is repeated makes a list.
void add_spelled_param(std::string_view name, std::string_view text, AttributeValues& params);
// For the `context` of a request, likewise.
void add_spelled_context(std::string_view name, std::string_view text, AttributeValues& context);
// Up to `longest_list`, or for an audience up to kLargestAudience. Only the engine knows which the request is for.
void set_requested_k(std::string_view text, std::size_t longest_list, Request& request);
// From the values of --param, each NAME=VALUE.
AttributeValues params_from_flags(const std::vector<std::string>& flags);

}  // namespace freshet
