#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <string>
#include <utility>

#include "engine/base/random.h"
#include "engine/ranking/matching.h"

namespace freshet {

// Caches the sets of items that scenarios' conditions match. An entry is valid until the catalogue changes, or for one
// second if its condition uses `now`. Users who have the same values for a condition share an entry. Each thread has
// its own.
class MatchCache {
 public:
  // The cache always has room for a few dozen sets, even if they exceed `most_bytes`.
  explicit MatchCache(const Catalog& catalog, std::size_t most_bytes = 2 * kMiB)
      : catalog_(catalog), most_bytes_(most_bytes) {}

  // The condition must belong to a scenario, because its address is the cache key. Throws RequestError.
  std::shared_ptr<const ItemSet> matching(const Condition& condition, const Bindings& bindings);
  std::uint64_t misses() const { return misses_; }

 private:
  // A condition, and the user's values that it refers to.
  using Key = std::pair<const Condition*, std::string>;
  struct Entry {
    Key key;
    std::optional<Time> second;  // The value of `now` in seconds, if the condition uses it.
    std::shared_ptr<const ItemSet> items;
  };

  void keep(Entry entry);

  const Catalog& catalog_;
  const std::size_t most_bytes_;
  std::uint64_t version_ = 0, misses_ = 0;
  std::vector<Entry> entries_;
  boost::unordered_flat_map<Key, std::size_t> places_;
  Random random_;
};

// Returns whether the condition can match different items for two lists that are made at the same time.
bool depends_on_request(const Condition& condition);

}  // namespace freshet
