#pragma once

#include <array>
#include <atomic>
#include <set>

#include "engine/models/ncf/item_graph.h"
#include "engine/models/ncf/parameters.h"

namespace freshet::neural {

// How a query vector (the probe) is compared with an item's row: by dot product plus bias, by negative squared
// distance, or by cosine.
enum class Metric : std::uint8_t { kProduct, kDistance, kCosine };

// An approximate index over snapshots of the item embeddings, for large catalogues. The embeddings keep changing, so
// the next graph is built a little at a time while the previous one serves searches. Each search earns credit that is
// spent on building, so an unused index costs no time or memory. Both graphs are checkpointed, so that a restart
// changes no answer.
class ItemIndex {
 public:
  ItemIndex(const Parameters& model, Metric metric) : model_(model), metric_(metric) {}

  // Any thread may call the const methods below while the owner changes nothing.
  Metric metric() const { return metric_; }
  bool has_graph() const { return serving().graph != nullptr; }
  // Items from this id on are newer than the graph, and must be scanned.
  ItemId first_uncovered() const { return serving().next_item; }
  // Returns the lower ids that must be scanned too, because the graph lacks them or holds a deleted item's vector.
  const std::set<ItemId>& misplaced() const { return serving().misplaced; }
  void propose(const float* probe, std::size_t count, std::vector<float>& scratch, std::vector<ItemId>& out) const;
  void count_search(std::size_t rows_scanned) const;

  // Builds as much of the next graph as the credit from recent searches allows.
  void build();
  void forget(ItemId item);
  // Drops both graphs. Call it when the embeddings have changed completely, as in retraining.
  void clear();

  // The header goes into the caller's record. Each page is a separate record, whose key starts with `prefix`.
  void write_header(ByteWriter& out) const;
  // These work like Table::freeze and Table::flush. `build` pauses until all pages are flushed.
  void freeze_pages();
  bool flush_pages(const std::string& prefix, Tables& tables);
  void load(ByteReader& header, const std::string& prefix, const Store& store);
  void write_misplaced(ByteWriter& out) const;
  void read_misplaced(ByteReader& in);

  std::size_t heap_size() const;

 private:
  struct Generation {
    std::unique_ptr<ItemGraph> graph;
    ItemId next_item = 0, end_item = 0;
    std::uint64_t begun_at = 0;  // The value of `samples_learned` when building began.
    std::uint32_t stored_pages = 0, next_owed_page = 0, owed_pages = 0;
    bool changed = false;
    std::set<ItemId> misplaced;

    void drop();
  };

  const Generation& serving() const { return generations_[serving_]; }
  std::uint64_t samples_per_item_since(const Generation& generation) const;
  void begin(Generation& generation) const;
  void place(const float* row, std::vector<float>& point) const;

  const Parameters& model_;
  const Metric metric_;
  std::array<Generation, 2> generations_;
  std::uint8_t serving_ = 0;
  // Credit is measured in scanned rows. It is an integer sum, so the order of the searches does not matter.
  mutable std::atomic<std::uint64_t> credit_ = 0;
};

}  // namespace freshet::neural
