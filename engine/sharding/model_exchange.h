#pragma once

#include <deque>
#include <map>

#include "engine/answers/ownership.h"

namespace freshet {

class Models;
class Ncf;
class Neighbors;
class Ranker;
class Tables;
struct RoundChanges;
struct View;
struct Example;
class ByteReader;

// What the shards tell each other so that each can recommend from the whole catalogue: item neighbours, and learned
// weights. Nothing exact depends on it: a record that is late or lost costs only quality. For the engine's thread.
class ModelExchange {
 public:
  // It holds `readers` while a call from outside the engine changes what they read.
  ModelExchange(Models& models, Ranker& ranker, const Ownership& ownership, Tables& tables);

  // What has changed here, oldest first. Its size is bounded by the events since the last call, unless there were none.
  std::vector<SharedRecord> share();
  bool has_more_to_share() const;
  // Takes in another shard's record. Throws FatalError if it is cut short.
  void absorb(std::string_view key, std::optional<std::string_view> value);
  // For a key that a former owner left. If it names a user who is gone, `share` gives its tombstone.
  void review(std::string_view key);
  // Has `share` also give the vectors that have not changed: of this owned shard's users, and of all items.
  void share_vectors_of(Shard shard);
  bool owes_vectors_of(Shard shard) const;

  // For the engine.
  void share_lists_of(Shard shard);

  void note_released(ItemId item);
  void note_round(const RoundChanges& changes, std::span<const Example> learned);
  std::size_t resident_bytes() const;

 private:
  class IdQueue {
   public:
    void push(Id id);
    std::vector<Id> take(std::size_t most);
    bool empty() const { return order_.empty(); }
    std::size_t bytes() const { return order_.size() * sizeof(Id) + queued_.capacity() / 8; }

   private:
    std::deque<Id> order_;
    std::vector<bool> queued_;
  };
  // How many examples stand behind an item's row: those that the others have not heard of, and all recent ones.
  struct Backing {
    float unshared = 0, recent = 0;
    std::uint32_t turn = 0;
  };

  // A pass over all items or users, for these shards.
  struct Handover {
    std::set<Shard> shards;
    Id next = 0;
  };

  Backing& backing_of(ItemId item);
  void note_forgotten(UserId user);
  bool has_cells(UserId user) const;
  std::string name_of_user(UserId user) const;
  SharedRecord list_record(ItemId item) const;
  SharedRecord item_record(ItemId item);
  void add_user_record(UserId user, std::vector<SharedRecord>& records);
  void hand_over(std::vector<SharedRecord>& records);
  void share_tombstones_of_items(std::vector<SharedRecord>& records);
  void share_lists(std::size_t most, std::vector<SharedRecord>& records);
  void share_users(std::size_t most, std::vector<SharedRecord>& records);
  void share_networks(std::vector<SharedRecord>& records);

  // These return false if the record names an id that this engine has not met yet.
  bool try_absorb(std::string_view key, std::string_view value);
  bool absorb_list(std::string_view name, ByteReader& in);
  bool absorb_item(std::string_view name, ByteReader& in);
  bool absorb_user(std::string_view name, ByteReader& in);
  void absorb_tower(ByteReader& in);
  void absorb_ranker(ByteReader& in);
  bool read_floats(ByteReader& in, std::size_t count);
  void retry_early();

  const View& view_;
  Neighbors& item_neighbors_;
  Ncf* const ncf_;  // Null if it is off.
  Ranker& ranker_;
  const Ownership& ownership_;
  Tables& tables_;

  IdQueue lists_, items_, users_;
  Handover list_handover_, item_handover_, user_handover_;
  std::vector<std::string> users_gone_, items_gone_;
  std::vector<Backing> backing_;
  std::uint32_t turn_ = 0;
  std::uint64_t shared_seq_ = 0, networks_seq_ = 0;

  // Records from shards that are further on in the input.
  std::map<std::string, std::string, std::less<>> early_;
  std::size_t early_bytes_ = 0;
  std::string retry_after_;
  std::vector<float> floats_;
};

// The start of each key, before the id.
inline constexpr std::string_view kSharedList = "neighbors:", kSharedItem = "item:", kSharedUser = "user:",
                                  kSharedTower = "tower", kSharedRanker = "ranker";

}  // namespace freshet
