#pragma once

#include <map>
#include <set>

#include "engine/answers/queries.h"

namespace freshet::evaluation {

struct KeptEntry {
  std::string id;
  double score = 0;
};

// The lists that exist, by key. A list of kind kUnavailable has no entries.
using ListSet = std::map<ListKey, std::vector<KeptEntry>>;

// The key without its id, so that each scenario is a kind of its own.
inline ListKey kind_of(const ListKey& key) { return {key.kind, "", key.scenario}; }

void keep_list(const List& list, ListSet& lists);

// Reads a plain, gzip or zstd file that `replay --out` or `dump` wrote, and keeps the last record of each key. An empty
// `kinds` means all kinds. Throws FatalError for a line that is not an output record.
ListSet read_output_file(const std::string& path, const std::set<ListKey>& kinds);

}  // namespace freshet::evaluation
