#pragma once

#include "engine/cells/catalog.h"
#include "engine/ranking/eligibility.h"

namespace freshet {

// How near the users' own vectors of items lie to those of a few seeds. Each thread has its own.
class VectorSimilarity {
 public:
  // The cosine with the newest seed, and its mean over all, with a short memory and a longer one.
  enum Mean : std::uint8_t { kLast, kNow, kLately, kMeans };

  explicit VectorSimilarity(const Catalog& catalog) : index_(catalog.vectors()) {}

  // Returns whether any of the seeds has a vector. The newest that has one decides which length counts.
  bool reset(std::span<const Cell> newest_first);
  bool applies() const { return length_ > 0; }
  bool applies_to(ItemId item) const { return applies() && index_.length_of(item) == length_; }
  // 0 unless it applies to the item.
  float to(ItemId item, Mean mean) const { return applies_to(item) ? index_.compare(probes_[mean], item) : 0; }
  // Its cosine with one seed; 0 unless it applies to both.
  float between(ItemId item, ItemId seed) const;
  // Appends up to `count` allowed items that lie nearest. Among many, an index chooses which are compared.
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
  std::vector<float> sum_;    // That of kLately, once the probes are made.
  std::vector<float> votes_;  // By item; all 0 between calls.
  std::vector<Scored> scored_;
};

}  // namespace freshet
