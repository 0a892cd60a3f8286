#pragma once

#include "engine/base/rough.h"
#include "engine/models/view.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/vector_similarity.h"

namespace freshet {

// Measures how similar items are to a few seed items in title, tags and attributes. The measure is the cosine of their
// terms, each weighted by its rarity (IDF) and by its attribute's weight. Item vectors that the application supplies
// count too. Each thread has its own.
class ContentSimilarity {
 public:
  // The similarity is computed to the newest seed alone, and to all seeds with fast, slow and no decay by recency.
  // `Sums` holds these four, followed by the same four with more weight on rare terms.
  enum Sum : std::uint8_t { kLast, kNow, kLately, kAll };
  using Sums = std::array<float, 8>;

  explicit ContentSimilarity(const View& view)
      : view_(view), index_(view.cells.catalog().terms()), vectors_(view.cells.catalog()) {}

  // Returns whether any of the seeds has a vector, or shares a term with another item.
  bool reset(std::span<const Cell> newest_first);
  // Returns the item's similarities to the seeds, combining terms and vectors. The first four lie between 0 and 1.
  Sums to(ItemId item) const;

  bool has_terms() const { return !terms_.empty(); }
  Sums by_terms(ItemId item, float norm) const;
  float norm_of(ItemId item) const;
  const VectorSimilarity& vectors() const { return vectors_; }

  // Returns kNoId if no seed is similar to the item.
  ItemId most_similar_seed(ItemId item) const;
  // Finds allowed items that share the seeds' most informative terms: about `count` of the most similar, and as many
  // that are both similar and popular. It then adds up to `count` items with the nearest vectors. The result is valid
  // until the next call.
  std::span<const ItemId> find(const Eligibility& eligibility, std::size_t count);

 private:
  struct Term {
    TermId id;
    float weight;
    Sums sums;  // Each sum includes the term's weight twice, once for each side of the dot product.
  };

  float weight_of(TermId term) const;
  void gather_terms();
  void find_by_terms(const Eligibility& eligibility, std::size_t count);
  void gather_candidates(const ItemSet* within);

  const View& view_;
  const TermIndex& index_;
  VectorSimilarity vectors_;
  std::span<const Cell> seeds_;
  std::vector<float> field_weights_;
  float log_items_ = 0;
  std::vector<Term> terms_;
  std::vector<std::uint32_t> term_places_;  // Each term's index in `terms_` plus 1, or 0 if it is absent.
  // A hash table of indexes in `items_` plus 1, with 0 for an empty bucket.
  std::array<std::uint16_t, 8192> item_places_{};
  std::vector<std::uint8_t> allowed_, popularity_buckets_;
  std::vector<ItemId> items_, found_;
  std::vector<float> strengths_;
  std::vector<std::pair<float, std::uint32_t>> order_;
  RoughTop top_;
};

}  // namespace freshet
