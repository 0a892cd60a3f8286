#pragma once

#include "engine/cells/catalog.h"
#include "engine/ranking/eligibility.h"

namespace freshet {

// Measures how similar items are to a few seeds, by the item vectors that the application supplies. Each thread has its
// own.
class VectorSimilarity {
 public:
  // The cosine with the newest seed, and the mean cosine with all seeds under fast and slow decay by recency.
  enum Mean : std::uint8_t { kLast, kNow, kLately, kMeans };

  explicit VectorSimilarity(const Catalog& catalog) : index_(catalog.vectors()) {}

  // Returns whether any seed has a vector. Only vectors with as many dimensions as the newest such seed's are compared.
  bool reset(std::span<const Cell> newest_first);
  bool applies() const { return length_ > 0; }
  bool applies_to(ItemId item) const { return applies() && index_.length_of(item) == length_; }
  // Returns 0 unless the item has a comparable vector.
  float to(ItemId item, Mean mean) const { return applies_to(item) ? index_.compare(probes_[mean], item) : 0; }
  // Returns the item's cosine with one seed, or 0 unless both have comparable vectors.
  float between(ItemId item, ItemId seed) const;
  // Appends up to `count` of the nearest allowed items. If there are many items, an approximate index preselects them.
  void find(const Eligibility& eligibility, std::size_t count, std::vector<ItemId>& found);

 private:
  struct Scored {
    float score;
    ItemId item;
  };

  void gather_by_index(const ItemSet* within);
  void keep_best(std::size_t count);

  const VectorIndex& index_;
  std::size_t length_ = 0;
  std::array<VectorIndex::Probe, kMeans> probes_;
  std::vector<float> sum_;    // After `reset`, the weighted sum of the seeds' vectors for kLately.
  std::vector<float> votes_;  // Indexed by item, and all 0 between calls.
  std::vector<Scored> scored_;
};

}  // namespace freshet
