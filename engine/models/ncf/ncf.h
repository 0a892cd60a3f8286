#pragma once

#include <memory>
#include <span>

#include "engine/answers/queries.h"
#include "engine/base/steps.h"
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

// A user's vector and scratch space. Keep one for each thread and reuse it.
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

// Neural collaborative filtering, learned online. Only the thread that owns the engine may make non-const calls. Any
// thread may make const calls while the owner changes nothing. Results do not depend on threads, caches or restarts.
class Ncf {
 public:
  using Accept = std::function<bool(ItemId)>;

  // Loads the stored model. It starts a new one if none is stored or if the settings give it another shape.
  Ncf(const NcfSettings& settings, Tables& tables, TrainingData& data);
  ~Ncf();

  // Erases the stored model when a state is opened with ncf.model=off. Otherwise the model would keep the vectors of
  // users who are erased while it is off.
  static void discard_stored(Tables& tables);

  // Returns true if no stored model was loaded. In that case, call `train` if there are cells.
  bool is_fresh() const;
  void grow(ItemId item_count);

  // Learns from a round's changed cells, which must be live and already applied, and replays a bounded number of stored
  // cells.
  // If it is given a job, it may leave the last gradient steps to that. Join the job and call `finish_learning` before
  // any other call.
  Steps learn(std::span<const Example> examples, Workers::Job* job = nullptr);
  void finish_learning();
  // Loads these users' vectors in parallel. See CachedTable::load.
  void load_users(const std::vector<UserId>& users, Workers& workers);
  // These erase the vector of a user or an item that has no live cells left.
  void forget_user(UserId user);
  void forget_item(ItemId item);
  // Trains on all live cells, `epochs` times.
  Steps train(std::size_t epochs, const ReportEpoch& report = {});
  // Trains NeuMF's GMF and MLP halves as two separate models. NeuMF is their mean, so `train` can continue from there.
  Steps pretrain(std::size_t epochs, const ReportEpoch& report = {});

  // These put a user vector into the query, for `score` and `retrieve`. They return false if the model does not know
  // the user, or any item of the basket.
  bool load_user(UserId user, NcfQuery& query) const;
  bool load_basket(std::span<const ItemId> oldest_first, NcfQuery& query) const;

  // These prefetch a few vectors that will be needed soon.
  void prefetch_users(std::span<const UserId> users) const;
  void prefetch_items(std::span<const ItemId> items) const;

  bool knows(ItemId item) const;
  // Scores are always finite, and higher is better. An unknown item is scored as a vector of zeros.
  void score(NcfQuery& query, std::span<const ItemId> items, std::span<float> scores) const;

  // Computes the cosine between each item and a recency-weighted mean of a user's items. The weights decay quickly for
  // `now`, and slowly for `lately`.
  void history_similarity(NcfQuery& scratch, std::span<const ItemId> newest_first, std::span<const ItemId> items,
                          std::span<float> now, std::span<float> lately) const;

  // Continues building the search indexes, in proportion to the searches since the last call. Call it before each batch
  // of calls to `retrieve` and `similar_items`.
  void prepare_retrieval();
  // Replaces `out` with the best accepted items of the whole catalogue, best first.
  void retrieve(NcfQuery& query, std::size_t count, const Accept& accept, std::vector<ScoredItem>& out) const;
  // Like `retrieve`, but ranks by the cosine with the item's embedding. It leaves out the item itself, and cosines of 0
  // or less.
  void similar_items(ItemId item, std::size_t count, NcfQuery& scratch, const Accept& accept,
                     std::vector<ScoredItem>& out) const;

  // These export a vector for a vector store, or return false if there is none. See docs/ncf.md for their meaning.
  bool export_user(UserId user, std::vector<float>& vector) const;
  bool export_item(ItemId item, std::vector<float>& vector) const;

 private:
  std::unique_ptr<neural::Parts> parts_;
};

}  // namespace freshet
