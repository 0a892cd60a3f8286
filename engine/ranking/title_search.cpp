#include "engine/ranking/title_search.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/base/interruption.h"
#include "engine/base/words.h"

namespace freshet {
namespace {

// The cost of splitting one title into words, in Interruption's units of work.
constexpr std::size_t kWorkToSplitATitle = 64;

std::vector<std::string> indexed_title_matches(const Catalog& catalog, const std::vector<std::string>& words,
                                               std::size_t most) {
  // For each item, these count the leading words of the query that its title has as a prefix, and as a whole word.
  std::vector<std::uint16_t> as_prefix(catalog.size()), as_whole(catalog.size());
  std::vector<ItemId> found;
  for (std::size_t at = 0; at < words.size(); ++at) {
    catalog.terms().for_each_title_word([&](std::string_view word, TermId term) {
      Interruption::poll();
      if (!word.starts_with(words[at])) return;
      const PostingList& items = catalog.terms().items_with(term);
      Interruption::poll(items.size());
      for (const ItemId item : items) {
        if (as_whole[item] == at && word == words[at]) ++as_whole[item];
        if (as_prefix[item] != at) continue;
        ++as_prefix[item];
        if (at + 1 == words.size()) found.push_back(item);
      }
    });
  }
  std::vector<std::string> ids(std::min(most, found.size()));
  std::ranges::partial_sort(found, found.begin() + std::ssize(ids), {}, [&](ItemId item) {
    return std::tuple(as_whole[item] != words.size(), ~catalog.totals(item).users, catalog.name(item));
  });
  for (std::size_t at = 0; at < ids.size(); ++at) ids[at] = catalog.name(found[at]);
  return ids;
}

bool title_has_prefixes(std::string_view title, const std::vector<std::string>& prefixes) {
  const std::vector<std::string> words = words_of(title);
  return std::ranges::all_of(prefixes, [&words](const std::string& prefix) {
    return std::ranges::any_of(words, [&prefix](const std::string& word) { return word.starts_with(prefix); });
  });
}

// Returns the matches with the lowest ids. The titles are copied out a slice at a time, and compared afterwards, so
// that the engine can go on meanwhile.
FoundItems dormant_title_matches(const Catalog& catalog, const std::vector<std::string>& words, std::size_t most) {
  std::set<std::string> ids;
  std::size_t read = 0;
  for (std::size_t slice = 0; slice < Catalog::kDormantSlices && read <= kMostDormantItemsSearched; ++slice) {
    std::vector<std::pair<std::string, std::string>> titles;
    catalog.for_each_dormant_in_slice(slice, [&](const NameDigest&, const Item& item) {
      if (++read <= kMostDormantItemsSearched && item.description && !item.description->withdrawn)
        titles.emplace_back(item.name, item.description->title);
    });
    for (const auto& [id, title] : titles) {
      Interruption::poll_or_yield(kWorkToSplitATitle);
      if (title_has_prefixes(title, words)) ids.insert(id);
      if (ids.size() > most) ids.erase(std::prev(ids.end()));
    }
  }
  return {{ids.begin(), ids.end()}, read > kMostDormantItemsSearched};
}

}  // namespace

FoundItems search_titles(const Catalog& catalog, std::string_view text, std::size_t most) {
  const std::vector<std::string> words = words_of(text);
  if (words.empty()) return {};
  // One match beyond `most` shows that there are more.
  FoundItems found{indexed_title_matches(catalog, words, most + 1)};
  if (found.ids.size() <= most) {
    const FoundItems dormant = dormant_title_matches(catalog, words, most + 1);
    found.has_more = dormant.has_more;
    for (const std::string& id : dormant.ids) {
      // An item may have become dormant while the lock was yielded.
      if (std::ranges::count(found.ids, id) == 0) found.ids.push_back(id);
    }
  }
  found.keep_first(most);
  return found;
}

}  // namespace freshet
