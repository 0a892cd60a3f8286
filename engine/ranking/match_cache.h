#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <string>
#include <utility>

#include "engine/base/random.h"
#include "engine/ranking/matching.h"

namespace freshet {

// Keeps what the conditions of scenarios match, until the catalogue changes, or `now` for those that name it. Users
// who have the same values for a condition share its entry. Each thread has its own.
class MatchCache {
 public:
  // It may always keep a few dozen sets, however large the catalogue makes them.
  explicit MatchCache(const Catalog& catalog, std::size_t most_bytes = 2 * kMiB)
      : catalog_(catalog), most_bytes_(most_bytes) {}

  // The condition must be a scenario's, since it is known by its address. Throws RequestError.
  std::shared_ptr<const ItemSet> matching(const Condition& condition, const Bindings& bindings);
  std::uint64_t misses() const { return misses_; }

 private:
  // A condition, and the values that it takes from the user.
  using Key = std::pair<const Condition*, std::string>;
  struct Entry {
    Key key;
    std::optional<Time> second;  // Of `now`, if the condition names it.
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

// Whether what it matches can differ between two lists that are made at one time.
bool depends_on_request(const Condition& condition);

}  // namespace freshet
