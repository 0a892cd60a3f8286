#pragma once

#include <set>
#include <string>

#include "engine/answers/list.h"
#include "engine/base/stable_hash.h"

namespace freshet {

using Shard = std::uint32_t;

// Which keys this engine publishes. In a cluster every engine learns everything, and a shard is only a share of the
// keys. Shards are assigned by name, since each engine gives users and items different ids.
struct Ownership {
  Shard shards = 1;
  std::set<Shard> owned = {0};

  Shard shard_of(std::string_view name) const { return static_cast<Shard>(stable_hash(name) >> 32) % shards; }
  Shard shard_of(ListKind kind, std::string_view id) const { return kind == ListKind::kTrending ? 0 : shard_of(id); }

  bool owns_all() const { return owned.size() == shards; }
  bool owns(std::string_view name) const { return owns_all() || owned.contains(shard_of(name)); }
  bool owns(ListKind kind, std::string_view id) const { return owns_all() || owned.contains(shard_of(kind, id)); }
};

}  // namespace freshet
