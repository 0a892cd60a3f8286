#include "engine/ranking/content_similarity.h"

#include <cmath>

namespace freshet {

// A term that only one item has, such as its URL, gets no weight.
float ContentSimilarity::weight_of(TermId term) const {
  const TermIndex::TermCount count = index_.count_of(term);
  return count.items < 2
             ? 0
             : field_weights_[count.field] * std::max(0.0F, log_items_ - rough_log2(static_cast<float>(count.items)));
}

float ContentSimilarity::norm_of(ItemId item) const {
  float squares = 1e-6F;
  for (const TermId term : index_.terms_of(item)) {
    const float weight = weight_of(term);
    squares += weight * weight;
  }
  return std::sqrt(squares);
}

bool ContentSimilarity::reset(std::span<const Cell> newest_first) {
  for (const Term& term : terms_) term_places_[term.id] = 0;
  terms_.clear();
  seeds_ = newest_first;
  if (index_.described_items() > 0) gather_terms();
  return vectors_.reset(seeds_) || has_terms();
}

void ContentSimilarity::gather_terms() {
  // A title word is also indexed by its parts, of which it has at least two. The whole word must outweigh them.
  constexpr float kWeightOfAPart = 0.4F;
  index_.prefetch_terms(FewIds(seeds_, 0, &Cell::id));
  term_places_.resize(std::max(term_places_.size(), index_.term_count()));
  log_items_ = rough_log2(static_cast<float>(index_.described_items() + 1));
  field_weights_.resize(index_.fields().size());
  std::ranges::transform(index_.fields(), field_weights_.begin(),
                         [this](const TermIndex::Field& field) { return view_.field_weights.of(field); });
  field_weights_[TermIndex::kTitleParts] *= kWeightOfAPart;

  constexpr float kRareWeightToTheFourth = 4900;
  constexpr Sums kKept = {0, 0.5F, 0.8F, 1, 0, 0.5F, 0.8F, 1};
  Sums recency = {1, 1, 1, 1, 1, 1, 1, 1}, totals{};
  for (const Cell& seed : seeds_) {
    const float per_norm = 1 / norm_of(seed.id);
    for (const TermId id : index_.terms_of(seed.id)) {
      const float weight = weight_of(id);
      if (weight == 0) continue;
      if (term_places_[id] == 0) {
        terms_.push_back({id, weight, {}});
        term_places_[id] = static_cast<std::uint32_t>(terms_.size());
      }
      Sums& sums = terms_[term_places_[id] - 1].sums;
      for (std::size_t sum = 0; sum < sums.size(); ++sum)
        sums[sum] +=
            recency[sum] * weight * weight * (sum <= kAll ? per_norm : weight * weight / kRareWeightToTheFourth);
    }
    for (std::size_t sum = 0; sum < totals.size(); ++sum)
      totals[sum] += std::exchange(recency[sum], recency[sum] * kKept[sum]);
  }
  for (Term& term : terms_) std::ranges::transform(term.sums, totals, term.sums.begin(), std::divides{});
}

ContentSimilarity::Sums ContentSimilarity::to(ItemId item) const {
  constexpr std::array kMeans = {VectorSimilarity::kLast, VectorSimilarity::kNow, VectorSimilarity::kLately,
                                 VectorSimilarity::kLately};
  Sums sums = has_terms() ? by_terms(item, norm_of(item)) : Sums{};
  const float share = has_terms() ? 0.5F : 1;
  for (std::size_t sum = 0; vectors_.applies_to(item) && sum < kMeans.size(); ++sum)
    sums[sum] += share * (std::clamp(vectors_.to(item, kMeans[sum]), 0.0F, 1.0F) - sums[sum]);
  return sums;
}

ContentSimilarity::Sums ContentSimilarity::by_terms(ItemId item, float norm) const {
  Sums sums{};
  if (terms_.empty()) return sums;
  for (const TermId id : index_.terms_of(item)) {
    if (const std::uint32_t place = term_places_[id])
      std::ranges::transform(sums, terms_[place - 1].sums, sums.begin(), std::plus{});
  }
  if (sums[kAll] == 0) return sums;
  const float per_norm = 1 / norm;
  for (float& sum : std::span(sums).first(kAll + 1)) sum *= per_norm;
  return sums;
}

ItemId ContentSimilarity::most_similar_seed(ItemId item) const {
  std::pair<float, ItemId> best{0, kNoId};
  std::vector<TermId> own(index_.terms_of(item).begin(), index_.terms_of(item).end());
  std::ranges::sort(own);
  const float norm = has_terms() ? norm_of(item) : 1;
  for (const Cell& seed : seeds_) {
    float product = 0;
    for (const TermId id : has_terms() ? index_.terms_of(seed.id) : std::span<const TermId>())
      product += std::ranges::binary_search(own, id) ? weight_of(id) * weight_of(id) : 0;
    const float cosines = (product > 0 ? product / (norm_of(seed.id) * norm) : 0) + vectors_.between(item, seed.id);
    if (cosines > best.first && seed.id != item) best = {cosines, seed.id};
  }
  return best.second;
}

void ContentSimilarity::gather_candidates(const ItemSet* within) {
  // Read the posting lists of the most heavily weighted terms first, and cut long lists short. Skipping an item outside
  // the filter is much cheaper than counting a hit, so the two have separate limits.
  constexpr std::size_t kMostHits = 1000, kMostLooks = 40'000;
  order_.clear();
  for (const Term& term : terms_) order_.emplace_back(-term.sums[kLately], order_.size());
  for (const Term& term : terms_) index_.prefetch_term(term.id);
  std::ranges::sort(order_);
  item_places_.fill(0);
  items_.resize(kMostHits);
  strengths_.assign(kMostHits, 0);
  std::size_t size = 0, hits = 0, looks = 0;
  for (const auto& [strength, place] : std::span(order_).first(std::min<std::size_t>(4, order_.size()))) {
    const PostingList& postings = index_.items_with(terms_[place].id);
    const std::span<const ItemId> newest = postings.run(postings.run_count() - 1);
    prefetch_all(newest.last(std::min<std::size_t>(256, newest.size())));
  }
  for (const auto& [strength, place] : order_) {
    const PostingList& postings = index_.items_with(terms_[place].id);
    const std::size_t most_hits = std::min(kMostHits, hits + kMostHits / 2);
    for (std::size_t run = postings.run_count(); run-- > 0 && hits < most_hits && looks < kMostLooks;) {
      const std::span<const ItemId> items = postings.run(run);
      for (auto item = items.rbegin(); item != items.rend() && hits < most_hits; ++item, ++looks) {
        if (within != nullptr && !within->contains(*item)) continue;
        ++hits;
        std::size_t hash = *item * 0x9e3779b1U >> 19;
        while (item_places_[hash] != 0 && items_[item_places_[hash] - 1] != *item)
          hash = (hash + 1) % item_places_.size();
        if (item_places_[hash] == 0) {
          items_[size] = *item;
          item_places_[hash] = static_cast<std::uint16_t>(++size);
        }
        strengths_[item_places_[hash] - 1] -= strength;
      }
    }
  }
  items_.resize(size);
}

std::span<const ItemId> ContentSimilarity::find(const Eligibility& eligibility, std::size_t count) {
  found_.clear();
  if (has_terms()) find_by_terms(eligibility, count);
  vectors_.find(eligibility, count, found_);
  return found_;
}

void ContentSimilarity::find_by_terms(const Eligibility& eligibility, std::size_t count) {
  gather_candidates(eligibility.restriction());
  allowed_.resize(items_.size());
  eligibility.check_all(items_, allowed_.data());
  std::transform(allowed_.begin(), allowed_.end(), strengths_.begin(), strengths_.begin(), std::multiplies<float>());
  const auto take_strongest = [&] {
    const std::size_t most = found_.size() + count;
    for (const std::size_t at :
         top_.find(items_.size(), count, [all = strengths_.data()](std::size_t place) { return all[place]; })) {
      if (found_.size() >= most && top_.is_on_last_step(at)) continue;
      found_.push_back(items_[at]);
      strengths_[at] = 0;
    }
  };
  take_strongest();
  const Catalog& catalog = view_.cells.catalog();
  popularity_buckets_.resize(items_.size());
  // Load these in a separate loop, so that the cache misses overlap.
  std::ranges::transform(items_, popularity_buckets_.begin(),
                         [&catalog](ItemId item) { return catalog.popularity_bucket(item); });
  vectorised([this] {
    for (std::size_t at = 0; at < items_.size(); ++at)
      strengths_[at] *= strengths_[at] * std::sqrt(Catalog::rough_users_at(popularity_buckets_[at]));
  });
  take_strongest();
}

}  // namespace freshet
