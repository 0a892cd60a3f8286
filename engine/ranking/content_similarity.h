#pragma once

#include "engine/base/rough.h"
#include "engine/models/view.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/vector_similarity.h"

namespace freshet {

// How alike items are to a few seeds in their titles, tags and attributes: the cosine of their terms, each weighted by
// its rarity and by what its attribute says. The users' own vectors count beside that. Each thread has its own.
class ContentSimilarity {
 public:
  // To the newest seed; and to all, with a short memory, a longer one, and none lost. Then the same four again, in
  // which rare terms count for more.
  enum Sum : std::uint8_t { kLast, kNow, kLately, kAll };
  using Sums = std::array<float, 8>;

  explicit ContentSimilarity(const View& view)
      : view_(view), index_(view.cells.catalog().terms()), vectors_(view.cells.catalog()) {}

  // Returns whether any of the seeds has a vector, or shares a term with another item.
  bool reset(std::span<const Cell> newest_first);
  // By terms and by vectors, from 0 to 1.
  Sums to(ItemId item) const;

  bool has_terms() const { return !terms_.empty(); }
  Sums by_terms(ItemId item, float norm) const;
  float norm_of(ItemId item) const;
  const VectorSimilarity& vectors() const { return vectors_; }

  // The seed that is most like the item.
  ItemId likest_seed(ItemId item) const;
  // Allowed items that have the seeds' most telling terms: about `count` of the likest, and as many that are alike and
  // popular. Then as many whose vectors lie nearest. The result lasts until the next call.
  std::span<const ItemId> find(const Eligibility& eligibility, std::size_t count);

 private:
  struct Term {
    TermId id;
    float weight;
    Sums sums;  // Each has the weight twice, for both sides of the product.
  };

  float weight_of(TermId term) const;
  void gather_terms();
  void find_by_terms(const Eligibility& eligibility, std::size_t count);
  void gather_holders(const ItemSet* within);

  const View& view_;
  const TermIndex& index_;
  VectorSimilarity vectors_;
  std::span<const Cell> seeds_;
  std::vector<float> field_weights_;
  float log_items_ = 0;
  std::vector<Term> terms_;
  std::vector<std::uint32_t> term_places_;         // From 1; 0 for all others.
  std::array<std::uint16_t, 8192> item_places_{};  // The same, by a hash of the item.
  std::vector<std::uint8_t> allowed_, standings_;
  std::vector<ItemId> items_, found_;
  std::vector<float> strengths_;
  std::vector<std::pair<float, std::uint32_t>> order_;
  RoughTop top_;
};

}  // namespace freshet
