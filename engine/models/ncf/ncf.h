#pragma once

#include <memory>
#include <span>

#include "engine/answers/queries.h"
#include "engine/base/workers.h"
#include "engine/models/ncf/training_data.h"
#include "engine/settings/ncf_settings.h"
#include "engine/store/tables.h"

namespace freshet {

namespace neural {
struct Parts;
struct QueryState;
}  // namespace neural

struct Example {
  UserId user = 0;
  ItemId item = 0;
  Hundredths confidence = 0;
};

struct ScoredItem {
  ItemId item = 0;
  float score = 0;
};

// A user's vector and scratch space. Keep one for each thread and use it again.
class NcfQuery {
 public:
  NcfQuery();
  NcfQuery(NcfQuery&&) noexcept;
  NcfQuery& operator=(NcfQuery&&) noexcept;
  ~NcfQuery();

 private:
  friend class Ncf;
  std::unique_ptr<neural::QueryState> state_;
};

// Neural collaborative filtering, learned online. The thread that owns the engine makes every call that is not const;
// any thread may make the const ones while the owner changes nothing. Results do not depend on threads, caches or
// restarts.
class Ncf {
 public:
  using Accept = std::function<bool(ItemId)>;

  // Carries on from the stored model, or starts afresh if there is none or the settings give it another shape.
  Ncf(const NcfSettings& settings, Tables& tables, TrainingData& data);
  ~Ncf();

  // For opening a state with ncf.model=off: erases the stored model, whose users could no longer be erased one by one.
  static void discard_stored(Tables& tables);

  // True if it started afresh. Call `train` then, if there are cells.
  bool is_fresh() const;
  void grow(ItemId item_count);

  // Learns from a round's changed cells, which are live and already applied, and from a bounded number of stored ones.
  // Like `train` and `pretrain`, it calls Tables::trim.
  void learn(std::span<const Example> examples);
  // As CachedTable::load.
  void load_users(const std::vector<UserId>& users, Workers& workers);
  // For one that has no live cell left. Erases its vector.
  void forget_user(UserId user);
  void forget_item(ItemId item);
  // Passes over all the live cells.
  void train(std::size_t epochs, const ReportEpoch& report = {});
  // Passes that train NeuMF's GMF and MLP halves as two models. NeuMF is their mean, so `train` carries on from there.
  void pretrain(std::size_t epochs, const ReportEpoch& report = {});

  // These put a vector into the query for `score` and `retrieve`, or return false if there is nothing to go on.
  bool load_user(UserId user, NcfQuery& query) const;
  bool load_basket(std::span<const ItemId> oldest_first, NcfQuery& query) const;

  // For a few that are needed soon.
  void prefetch_users(std::span<const UserId> users) const;
  void prefetch_items(std::span<const ItemId> items) const;

  bool knows(ItemId item) const;
  // Higher is better, and always finite. An item that it does not know is scored as a vector of zeros.
  void score(NcfQuery& query, std::span<const ItemId> items, std::span<float> scores) const;

  // The cosine between each item and the mean direction of a user's items, with a short memory and with a long one.
  void likeness(NcfQuery& scratch, std::span<const ItemId> newest_first, std::span<const ItemId> items,
                std::span<float> now, std::span<float> lately) const;

  // Call it before each group of `retrieve` and `similar_items`. Its work is a share of what the last group took.
  void prepare_retrieval();
  // Replace `out` with the best accepted items of the whole catalogue, best first.
  void retrieve(NcfQuery& query, std::size_t count, const Accept& accept, std::vector<ScoredItem>& out) const;
  // By the cosine of the embeddings, above 0, without the item itself.
  void similar_items(ItemId item, std::size_t count, NcfQuery& scratch, const Accept& accept,
                     std::vector<ScoredItem>& out) const;

  // Vectors for a vector store; false if there is none. docs/ncf.md says what their products mean.
  bool export_user(UserId user, std::vector<float>& vector) const;
  bool export_item(ItemId item, std::vector<float>& vector) const;

 private:
  std::unique_ptr<neural::Parts> parts_;
};

}  // namespace freshet
