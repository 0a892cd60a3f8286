#pragma once

#include <array>
#include <atomic>
#include <set>

#include "engine/models/ncf/item_graph.h"
#include "engine/models/ncf/parameters.h"

namespace freshet::neural {

// How near a probe is to an item's row: their product, with the bias; minus their squared distance; or their cosine.
enum class Metric : std::uint8_t { kProduct, kDistance, kCosine };

// A graph over copies of the item rows, for large catalogues. Every row keeps moving, so the next graph is built a
// little at a time while the last one serves. Searches pay for the building: an index that nobody asks does no work and
// takes no memory. Both graphs are checkpointed, so that a restart changes no answer.
class ItemIndex {
 public:
  ItemIndex(const Parameters& model, Metric metric) : model_(model), metric_(metric) {}

  // These are for any thread while the owner changes nothing.
  Metric metric() const { return metric_; }
  bool has_graph() const { return serving().graph != nullptr; }
  // This item and those after it are newer than the graph.
  ItemId first_uncovered() const { return serving().next_item; }
  // Numbers before it that have no place in the graph, or the place of an item that is gone.
  const std::set<ItemId>& misplaced() const { return serving().misplaced; }
  void propose(const float* probe, std::size_t count, std::vector<float>& scratch, std::vector<ItemId>& out) const;
  void count_search(std::size_t rows_scanned) const;

  // Spends what the searches since the last call have paid.
  void build();
  void forget(ItemId item);
  // For when the rows have changed beyond recognition.
  void clear();

  // The header goes into the caller's record; the pages are records of their own, whose keys start with `prefix`.
  void write_header(ByteWriter& out) const;
  // As Table::freeze and Table::flush. The graphs stand still in between.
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
    std::uint64_t begun_at = 0;  // In samples learned.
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
  // In rows scanned. A sum of integers, so the order of the searches does not matter.
  mutable std::atomic<std::uint64_t> credit_ = 0;
};

}  // namespace freshet::neural
