// Taking in what the other shards have computed and learned.
#include "engine/parts.h"
#include "engine/sharding/model_exchange.h"

namespace freshet {
namespace {

constexpr std::size_t kMostEarlyBytes = 4 * kMiB, kEarlyRetriesPerTurn = 1024;

std::size_t early_record_bytes(std::string_view key, std::string_view value) { return key.size() + value.size() + 128; }

void move_towards(std::span<float> own, std::span<const float> other, float share) {
  for (std::size_t at = 0; at < own.size(); ++at) own[at] += share * (other[at] - own[at]);
}

}  // namespace

void ModelExchange::absorb(std::string_view key, std::optional<std::string_view> value) {
  if (const auto older = early_.find(key); older != early_.end()) {
    early_bytes_ -= early_record_bytes(key, older->second);
    early_.erase(older);
  }
  // This engine erases rows by its own reading of the input. A list's tombstone is an empty list.
  if (!value && !key.starts_with(kSharedList)) return;
  if (try_absorb(key, value.value_or("")) || !value || early_bytes_ > kMostEarlyBytes) return;
  early_.emplace(key, *value);
  early_bytes_ += early_record_bytes(key, *value);
}

void ModelExchange::retry_early() {
  auto next = early_.upper_bound(retry_after_);
  for (std::size_t left = kEarlyRetriesPerTurn; left > 0 && next != early_.end(); --left) {
    retry_after_ = next->first;
    if (try_absorb(next->first, next->second)) {
      early_bytes_ -= early_record_bytes(next->first, next->second);
      next = early_.erase(next);
    } else {
      ++next;
    }
  }
  if (next == early_.end()) retry_after_.clear();
}

bool ModelExchange::try_absorb(std::string_view key, std::string_view value) {
  ByteReader in(value);
  if (key.starts_with(kSharedList)) return absorb_list(key.substr(kSharedList.size()), in);
  if (key == kSharedRanker) absorb_ranker(in);
  if (!parts_.ncf) return true;
  if (key.starts_with(kSharedItem)) return absorb_item(key.substr(kSharedItem.size()), in);
  if (key.starts_with(kSharedUser)) return absorb_user(key.substr(kSharedUser.size()), in);
  if (key == kSharedTower) absorb_tower(in);
  return true;
}

bool ModelExchange::absorb_list(std::string_view name, ByteReader& in) {
  const Catalog& catalog = parts_.cells.catalog();
  const ItemId item = catalog.find(name);
  if (item == kNoId) return false;
  std::vector<Neighbor> list;
  list.reserve(std::min(parts_.settings.neighbors.k, neighbors_drawn_on(parts_.settings.recommend)));
  for (std::string other; !in.done();) {
    in.get_all(other);
    const Neighbor neighbor{catalog.find(other), in.get<float>()};
    if (neighbor.id != kNoId) list.push_back(neighbor);
  }
  parts_.item_neighbors.borrow(item, std::move(list));
  return true;
}

bool ModelExchange::read_floats(ByteReader& in, std::size_t count) {
  in.get_all(floats_);
  return floats_.size() == count && std::ranges::all_of(floats_, [](float value) { return std::isfinite(value); });
}

// A weighted mean cannot overshoot, however seldom the shards hear of each other. A row that has learned nothing here
// of late is replaced, so a rare item passes from shard to shard as if there were one trainer.
bool ModelExchange::absorb_item(std::string_view name, ByteReader& in) {
  const ItemId item = parts_.cells.catalog().find(name);
  if (item == kNoId || parts_.cells.catalog().totals(item).users == 0) return false;
  const auto examples = in.get<float>();
  if (!read_floats(in, parts_.ncf->row_size()) || !std::isnormal(examples) || examples < 0) return true;
  Backing& backing = backing_of(item);
  if (!parts_.ncf->knows(item)) backing.unshared = backing.recent = 0;
  backing.recent += examples;
  move_towards(parts_.ncf->edit_item_row(item), floats_, examples / (backing.recent + backing.unshared));
  return true;
}

bool ModelExchange::absorb_user(std::string_view name, ByteReader& in) {
  if (parts_.ownership.owns(name) || !read_floats(in, parts_.ncf->row_size())) return true;
  if (++users_absorbed_ % 256 == 0) parts_.tables.trim();
  const UserId user = parts_.cells.find_user(name);
  if (user == kNoId || parts_.cells.user(user).history.cell_count() == 0) return false;
  parts_.ncf->set_user_row(user, floats_);
  return true;
}

void ModelExchange::absorb_tower(ByteReader& in) {
  const std::span<float> weights = parts_.ncf->shared_weights();
  if (!read_floats(in, weights.size())) return;
  move_towards(weights, floats_, 1 / static_cast<float>(parts_.ownership.owned.empty() ? 1 : parts_.ownership.shards));
}

// Every owner trains the ranker on all users' choices, so only a standby or a latecomer needs another's.
void ModelExchange::absorb_ranker(ByteReader& in) {
  Ranker& ranker = parts_.recommender->ranker();
  const auto lessons = ByteReader(in).get<std::uint64_t>();
  if (lessons > (parts_.ownership.owned.empty() ? 1 : 2) * ranker.lessons()) ranker.read(in);
}

}  // namespace freshet
